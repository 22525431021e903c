description: Update the changelog, then review the change with it; nothing is committed
nodes:
  change:
    action: change-source
  changelog:
    action: changelog
    needs: [change]
  final-change:
    action: change-source
    needs: [changelog]
  review:
    action: review
    needs: [final-change]
    with:
      source: final-change
