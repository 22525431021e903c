description: Fix the findings of a review, run the gates and review the fixes
inputs:
  review:
    description: A saved review as JSON, Markdown or plain words; by default the open findings of this branch
  staged:
    type: boolean
    default: false
    description: The review is of the staged changes
  fixSeverity:
    values: [critical, high, medium, low]
    default: high
    description: Fix the findings that are this severe or worse
  fixMaxIterations:
    type: number
    description: How often the agent may try; by default fix.maxIterations, else 3
nodes:
  change:
    action: change-source
    with:
      type: auto
      staged: "{{inputs.staged}}"
  fix:
    action: fix
    needs: [change]
    input: "{{inputs.review}}"
    with:
      severity: "{{inputs.fixSeverity}}"
      maxIterations: "{{inputs.fixMaxIterations}}"
