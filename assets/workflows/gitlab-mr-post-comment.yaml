description: Post or update a comment on a GitLab merge request
inputs:
  project:
    description: The project's path or id; by default that of the remote
  mr:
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
      platform: gitlab
      project: "{{inputs.project}}"
      mr: "{{inputs.mr}}"
      body: "{{inputs.body}}"
      marker: "{{inputs.marker}}"
