  needs: [revdeck-shard]
  script:
    - find "$CI_PROJECT_DIR" -maxdepth 1 -name "shard-$CI_PIPELINE_ID-*.json" ! -empty -exec cp {} . \;
    - revdeck post-comments --input shard-*.json --code-quality-report "$report"

revdeck-shard:
  extends: .revdeck
  parallel: @COUNT@
  # The job that posts runs all the same, and says that the review is incomplete.
  allow_failure: true
  artifacts:
    when: always
    paths: [shard-$CI_PIPELINE_ID-$CI_NODE_INDEX.json]
    expire_in: 1 day
  script:
    - >-
      revdeck review --pr --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL"
      --output "$CI_PROJECT_DIR/shard-$CI_PIPELINE_ID-$CI_NODE_INDEX.json"
