# A space separates the keys of a chord. The first key bound to an action is the one that hints show.
main:
  r: review
  ctrl-r: review-afresh
  K: stop-review
  w: show-coverage

  a: accept
  e: edit
  x: dismiss
  X: dismiss-with-reason
  s: apply
  R: reply
  d r: resolve
  d o: reopen
  d d: delete
  I: make-rule
  b a: accept-all
  b x: dismiss-all

  O: pick-pull
  "#": show-pull
  U: next-awaiting
  P: publish
  d p: publish-thread
  d e: react
  z r: toggle-since-review
  d n: refresh-pull
  d y: copy-link

  f: fix
  b f: fix-listed
  "!": pick-workflow
  Q: show-question
  W: toggle-runs
  B: toggle-plans

  A: ask
  b A: ask-about-change
  z A: pick-conversation
  "@": pick-mode

  "* 1": rate-one
  "* 2": rate-two
  "* 3": rate-three
  "* 4": rate-four
  "* 5": rate-five
  "* 0": unrate
  "%": toggle-stats

  v: select
  V: select
  c: comment
  C: comment-on-file
  S: suggest
  .: resume-draft
  y: copy
  Y: copy-all

  j: down
  k: up
  down: down
  up: up
  ctrl-d: half-page-down
  ctrl-u: half-page-up
  space: page-down
  pagedown: page-down
  ctrl-f: page-down
  pageup: page-up
  ctrl-b: page-up
  ctrl-e: scroll-down
  ctrl-y: scroll-up
  g: top
  G: bottom
  home: top
  end: bottom
  h: left
  l: right
  left: left
  right: right

  "]": next-hunk
  "[": previous-hunk
  "}": next-file
  "{": previous-file
  ")": next-thread
  "(": previous-thread
  /: search
  n: next-match
  N: previous-match
  t: find-file
  tab: next-pane
  shift-tab: previous-pane
  ">": next-commit
  "<": previous-commit
  L: pick-commit
  T: pick-target

  enter: open
  +: expand-context
  E: toggle-whole-file
  z a: toggle-fold
  z s: toggle-split
  z o: switch-side
  z w: toggle-wrap
  z i: toggle-whitespace
  z n: toggle-only-new
  z f: toggle-files
  z t: toggle-findings
  Z: zoom
  z z: center
  z c: pick-theme

  D: toggle-dropped
  F s: filter-state
  F v: filter-severity
  F o: filter-origin
  F c: clear-filters

  m: mark-hunk
  M: mark-file
  i h: stage-hunk
  i f: stage-file
  i H: unstage-hunk
  i F: unstage-file
  o: edit-file
  u: undo
  ctrl-l: reload
  p: toggle-pause

  ":": palette
  ctrl-p: palette
  "?": help
  esc: cancel
  ctrl-z: suspend
  q: quit
  ctrl-c: quit

prompt:
  enter: confirm
  esc: cancel
  ctrl-c: cancel
  down: down
  up: up
  ctrl-n: down
  ctrl-p: up
  tab: down
  shift-tab: up
  pagedown: page-down
  pageup: page-up
  ctrl-z: suspend

editor:
  ctrl-s: save
  alt-enter: save
  ctrl-o: external-editor
  alt-e: external-editor
  esc: cancel
  ctrl-c: cancel
  ctrl-z: suspend

dialog:
  enter: confirm
  y: confirm
  esc: cancel
  q: cancel
  n: refuse
  "?": cancel
  x: tick
  v: change-verdict
  e: write-summary
  tab: next-file
  shift-tab: previous-file
  "}": next-file
  "{": previous-file
  ctrl-c: cancel
  j: down
  k: up
  down: down
  up: up
  ctrl-d: half-page-down
  ctrl-u: half-page-up
  space: page-down
  pagedown: page-down
  pageup: page-up
  g: top
  G: bottom
  ctrl-z: suspend

plans:
  j: down
  k: up
  down: down
  up: up
  g: top
  G: bottom
  tab: older-plan
  shift-tab: newer-plan
  l: older-plan
  h: newer-plan
  right: older-plan
  left: newer-plan
  ctrl-d: half-page-down
  ctrl-u: half-page-up
  space: page-down
  pagedown: page-down
  pageup: page-up
  ctrl-e: scroll-down
  ctrl-y: scroll-up
  enter: open-phase
  n: new-plan
  a: annotate
  o: edit-plan
  u: update-plan
  f: finalize-plan
  r: go-plan
  R: go-in-background
  K: stop-plan
  Q: show-question
  W: toggle-runs
  B: toggle-plans
  /: search
  ":": palette
  "?": help
  esc: cancel
  q: cancel
  ctrl-c: cancel
  ctrl-z: suspend

runs:
  j: down
  k: up
  down: down
  up: up
  tab: older-run
  shift-tab: newer-run
  l: older-run
  h: newer-run
  right: older-run
  left: newer-run
  ctrl-d: half-page-down
  ctrl-u: half-page-up
  space: page-down
  pagedown: page-down
  pageup: page-up
  ctrl-e: scroll-down
  ctrl-y: scroll-up
  g: top
  G: bottom
  K: cancel-run
  r: rerun
  y: copy-output
  Q: show-question
  W: toggle-runs
  /: search
  ":": palette
  "?": help
  esc: cancel
  q: cancel
  ctrl-c: cancel
  ctrl-z: suspend

stats:
  j: down
  k: up
  down: down
  up: up
  tab: next-page
  shift-tab: previous-page
  l: next-page
  h: previous-page
  right: next-page
  left: previous-page
  ctrl-d: half-page-down
  ctrl-u: half-page-up
  space: page-down
  pagedown: page-down
  pageup: page-up
  ctrl-e: scroll-down
  ctrl-y: scroll-up
  g: top
  G: bottom
  enter: read-comment
  t: change-period
  p: change-project
  "%": toggle-stats
  /: search
  ":": palette
  "?": help
  esc: cancel
  q: cancel
  ctrl-c: cancel
  ctrl-z: suspend
