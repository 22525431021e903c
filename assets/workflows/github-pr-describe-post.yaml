description: Describe a GitHub pull request in a comment on it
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
      type: github-pr
      owner: "{{inputs.owner}}"
      repo: "{{inputs.repo}}"
      pr: "{{inputs.pr}}"
  describe:
    action: describe
    needs: [change]
    with:
      post: true
