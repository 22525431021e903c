permissions:
  contents: read
  pull-requests: write
steps:
  @INSTALL@
  - name: Review and post
    env:
      GITHUB_TOKEN: ${{ github.token }}
      @MODEL@
    run: revdeck review --post
