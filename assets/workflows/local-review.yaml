description: Review the changes that are not staged, with untracked files
nodes:
  change:
    action: change-source
  review:
    action: review
    needs: [change]
