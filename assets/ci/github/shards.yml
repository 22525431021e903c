permissions:
  contents: read
  pull-requests: read
strategy:
  fail-fast: false
  matrix:
    shard: [@NUMBERS@]
steps:
  @INSTALL@
  - name: Review a share of the files
    env:
      SHARD: ${{ matrix.shard }}
      SHARDS: ${{ strategy.job-total }}
      GITHUB_TOKEN: ${{ github.token }}
      @MODEL@
    run: revdeck review --pr --shard "$SHARD/$SHARDS" --format json --output "shard-$SHARD.json"
  - uses: actions/upload-artifact@v7
    if: ${{ !cancelled() }}
    with:
      name: revdeck-shard-${{ matrix.shard }}
      path: shard-${{ matrix.shard }}.json
      overwrite: true
      retention-days: 1
