description: Describe a Gitea pull request, and post nothing
inputs:
  owner:
    description: The repository's owner; by default that of the remote
  repo:
    description: The repository's name; by default that of the remote
  pr:
    description: Its number or URL; by default that of the pipeline or the branch
nodes:
  change:
    action: change-source
    with:
      type: gitea-pr
      owner: "{{inputs.owner}}"
      repo: "{{inputs.repo}}"
      pr: "{{inputs.pr}}"
  describe:
    action: describe
    needs: [change]
