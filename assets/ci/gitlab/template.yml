# Reviews merge requests with revdeck. Written by `revdeck init --ci`; edit it as you like.
#
# It needs two masked CI/CD variables: GITLAB_TOKEN, with the `api` scope, and a model's key.
#
# Merge requests from this project are reviewed at once. For one from a fork, run a pipeline on the
# default branch, with its number in REVDECK_MR and the commit that you approve in REVDECK_HEAD.
# Never run a fork's own pipeline in this project: it could read those variables.

.revdeck:
  stage: "@STAGE@"
  needs: []
  image: rust:@RUST@-bookworm
  interruptible: true
  # No checkout, and none of the project's scripts: the code under review is only read.
  inherit:
    default: [tags]
  variables:
    GIT_STRATEGY: none
    REVDECK_SOURCE: "@SOURCE@"
    REVDECK_COMMIT: "@COMMIT@"
  rules:
    - if: >-
        $CI_PIPELINE_SOURCE == "merge_request_event"
        && $CI_MERGE_REQUEST_SOURCE_PROJECT_ID == $CI_MERGE_REQUEST_PROJECT_ID
        && $CI_MERGE_REQUEST_EVENT_TYPE != "merge_train"
    - if: $REVDECK_MR && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  cache:
    key: revdeck-$CI_RUNNER_EXECUTABLE_ARCH-$REVDECK_COMMIT
    paths: [revdeck-$REVDECK_COMMIT]
    when: always
  before_script:
    - |
      if [ -n "${REVDECK_MR:-}" ]; then
        if ! echo "${REVDECK_HEAD:-}" | grep -Eqx '[0-9a-f]{40}|[0-9a-f]{64}'; then
          echo "Set REVDECK_HEAD to the full id of the commit that you approve." >&2
          exit 2
        fi
        export CI_MERGE_REQUEST_IID="$REVDECK_MR" CI_MERGE_REQUEST_SOURCE_BRANCH_SHA="$REVDECK_HEAD"
      fi
    - |
      # A runner may have left the files of another job in the project's folder.
      cd "$(mktemp -d)"
      build="$CI_PROJECT_DIR/revdeck-$REVDECK_COMMIT"
      if [ ! -x "$build/bin/revdeck" ]; then
        cargo install --locked --root "$build" --git "$REVDECK_SOURCE" --rev "$REVDECK_COMMIT" revdeck
      fi
      export PATH="$build/bin:$PATH"
      report="$CI_PROJECT_DIR/gl-code-quality-report.json"
      rm -f "$report"

revdeck:
  extends: .revdeck
  # One job at a time posts on each merge request.
  resource_group: revdeck-${CI_MERGE_REQUEST_IID}${REVDECK_MR}
  # An incomplete review shows as a warning. Any other failure fails the pipeline.
  allow_failure:
    exit_codes: [3]
  artifacts:
    when: always
    reports:
      codequality: gl-code-quality-report.json
@REVIEW@
