
  # It runs after a shard has failed too, and then says that the review is incomplete.
  post:
    needs: review
    if: ${{ !cancelled() && needs.review.result != 'skipped' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions:
      contents: read
      pull-requests: write
    steps:
      @INSTALL@
      - uses: actions/download-artifact@v8
        with:
          pattern: revdeck-shard-*
          merge-multiple: true
      - name: Join the shards and post
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: |
          find . -maxdepth 1 -name 'shard-*.json' -empty -delete
          revdeck post-comments --input shard-*.json
