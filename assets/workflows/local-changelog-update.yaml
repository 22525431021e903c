description: Add the changes that are not staged to the changelog
inputs:
  staged:
    type: boolean
    default: false
    description: Take the staged changes instead
nodes:
  change:
    action: change-source
    with:
      staged: "{{inputs.staged}}"
  changelog:
    action: changelog
    needs: [change]
