description: Bring the project's guidance for coding agents up to date
inputs:
  path:
    default: AGENTS.md
    description: The file that holds the guidance
nodes:
  change:
    action: change-source
    with:
      type: auto
  guidance:
    agent: task/agents-md-updater
    needs: [change]
    with:
      paths: "{{inputs.path}}"
    input: |
      Bring {{inputs.path}} up to date with the repository, or create it if it is missing.
      Edit no other file.

      These files are being changed at the moment, so start with what it says about them:
      {{artifacts.change.files}}
