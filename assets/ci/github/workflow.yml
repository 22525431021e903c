# Reviews pull requests with revdeck. Written by `revdeck init --ci`; edit it as you like.
#
# With pull_request_target, this file and revdeck's settings come from the repository and not from
# the pull request, whose code is only read. Add no step that checks it out or runs it.
name: revdeck

on:
  pull_request_target:
    types: [opened, reopened, synchronize, labeled]
  # Runs for pull requests cannot write the cache, so these fill it and keep it from expiring.
  push:
    paths: [.github/workflows/revdeck.yml]
  schedule:
    - cron: "23 4 * * 1,4"

permissions: {}

env:
  REVDECK_SOURCE: "@SOURCE@"
  REVDECK_COMMIT: "@COMMIT@"

# One run at a time for each pull request. A push ends the run before it, also one that waits for
# approval. A label that means nothing here gets a group of its own, and so displaces no run.
concurrency:
  group: >-
    revdeck-${{ github.event.pull_request.number }}-${{ github.event.action == 'labeled'
    && github.event.label.name != 'safe-to-review'
    && !startsWith(github.event.label.name, 'review:') && github.run_id }}
  cancel-in-progress: ${{ github.event.action == 'synchronize' }}

jobs:
  cache:
    if: github.event_name != 'pull_request_target'
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      @INSTALL@

  # An outsider's commit is reviewed once someone adds the label and approves this job.
  approve:
    if: github.event.action == 'labeled' && github.event.label.name == 'safe-to-review'
    environment: external-pr-review
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    steps:
      - name: Record the approved commit
        env:
          HEAD: ${{ github.event.pull_request.head.sha }}
        run: echo "Approved $HEAD"

  withdraw:
    if: >-
      github.event.action == 'synchronize'
      && contains(github.event.pull_request.labels.*.name, 'safe-to-review')
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    permissions:
      pull-requests: write
    steps:
      - name: Take the label off, since a new commit needs a new approval
        env:
          GITHUB_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          status=$(curl --silent --show-error --retry 3 --output /dev/null --write-out '%{http_code}' \
            --request DELETE --header "Authorization: Bearer $GITHUB_TOKEN" \
            "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues/$NUMBER/labels/safe-to-review")
          echo "GitHub answered $status"
          [ "$status" = 200 ] || [ "$status" = 404 ]

  # Only those who may push can make a branch in the repository itself.
  review:
    needs: approve
    if: >-
      !cancelled() && github.event.pull_request.state == 'open'
      && (needs.approve.result == 'success'
        || (github.event.pull_request.head.repo.full_name == github.repository
          || contains(fromJSON('["OWNER", "MEMBER", "COLLABORATOR"]'), github.event.pull_request.author_association))
        && (github.event.action != 'labeled' || startsWith(github.event.label.name, 'review:')))
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    @REVIEW@
