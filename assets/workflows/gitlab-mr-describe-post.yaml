description: Describe a GitLab merge request in a comment on it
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
  describe:
    action: describe
    needs: [change]
    with:
      post: true
