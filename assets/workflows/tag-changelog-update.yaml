description: Write the changelog of a release, from the changes between two tags
inputs:
  from:
    description: Where the release starts; by default the stable tag before it
  to:
    description: Where it ends; by default the tag being built, or the one at HEAD
nodes:
  change:
    action: change-source
    with:
      type: git-range
      from: "{{inputs.from}}"
      to: "{{inputs.to}}"
  changelog:
    action: changelog
    needs: [change]
