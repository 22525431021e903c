  needs: [revdeck-shard]
  script:
    - find . -maxdepth 1 -name 'shard-*.json' -empty -delete
    - revdeck post-comments --input shard-*.json --code-quality-report gl-code-quality-report.json

revdeck-shard:
  extends: .revdeck
  parallel: @COUNT@
  # The job that posts runs all the same, and says that the review is incomplete.
  allow_failure: true
  artifacts:
    when: always
    paths: [shard-*.json]
    expire_in: 1 day
  script:
    - revdeck review --pr --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --format json --output "shard-$CI_NODE_INDEX.json"
