description: Review a GitLab merge request, and post nothing
inputs:
  project:
    description: The project's path or id; by default that of the remote
  mr:
    description: Its number or URL; by default that of the pipeline or the branch
nodes:
  change:
    action: change-source
    with:
      type: gitlab-mr
      project: "{{inputs.project}}"
      mr: "{{inputs.mr}}"
  review:
    action: review
    needs: [change]
