description: Review a GitHub pull request, and post the findings on it
inputs:
  owner:
    description: The repository's owner; by default that of the remote
  repo:
    description: The repository's name; by default that of the remote
  pr:
    description: Its number or URL; by default that of the pipeline or the branch
output: review
nodes:
  change:
    action: change-source
    with:
      type: github-pr
      owner: "{{inputs.owner}}"
      repo: "{{inputs.repo}}"
      pr: "{{inputs.pr}}"
  review:
    action: review
    needs: [change]
  post:
    action: post-review-comments
    needs: [review]
