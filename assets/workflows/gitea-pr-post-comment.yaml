description: Post or update a comment on a Gitea pull request
inputs:
  owner:
    description: The repository's owner; by default that of the remote
  repo:
    description: The repository's name; by default that of the remote
  pr:
    description: Its number or URL; by default that of the pipeline or the branch
  body:
    required: true
    description: The comment, as Markdown
  marker:
    description: A name for the comment, so that a later run updates it
nodes:
  comment:
    action: post-comment
    with:
      platform: gitea
      owner: "{{inputs.owner}}"
      repo: "{{inputs.repo}}"
      pr: "{{inputs.pr}}"
      body: "{{inputs.body}}"
      marker: "{{inputs.marker}}"
