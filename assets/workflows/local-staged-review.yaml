description: Review the staged changes
nodes:
  change:
    action: change-source
    with:
      staged: true
  review:
    action: review
    needs: [change]
