# The default keys, with Emacs movement and Magit's way of finishing a message.
extends: default
main:
  ctrl-n: down
  ctrl-p: up
  ctrl-f: right
  ctrl-b: left
  ctrl-v: page-down
  alt-v: page-up
  alt-<: top
  alt->: bottom
  alt-n: next-hunk
  alt-p: previous-hunk
  alt-}: next-file
  alt-{: previous-file
  alt-g n: next-thread
  alt-g p: previous-thread
  ctrl-s: search
  ctrl-r: previous-match
  ctrl-l: center
  ctrl-space: select
  alt-w: copy
  alt-x: palette
  ctrl-g: cancel
  ctrl-x o: next-pane
  ctrl-x 1: zoom
  ctrl-x 3: toggle-split
  ctrl-x u: undo
  ctrl-x r: review-afresh
  ctrl-x ctrl-f: find-file
  ctrl-x ctrl-c: quit
  g: reload
prompt:
  ctrl-g: cancel
editor:
  ctrl-c ctrl-c: save
  ctrl-c ctrl-k: cancel
  ctrl-x ctrl-s: save
  ctrl-x ctrl-e: external-editor
  ctrl-g: cancel
dialog:
  ctrl-n: down
  ctrl-p: up
  ctrl-v: page-down
  alt-v: page-up
  ctrl-g: cancel
plans:
  ctrl-n: down
  ctrl-p: up
  ctrl-v: page-down
  alt-v: page-up
  alt-x: palette
  ctrl-g: cancel
runs:
  ctrl-n: down
  ctrl-p: up
  ctrl-v: page-down
  alt-v: page-up
  alt-w: copy-output
  alt-x: palette
  ctrl-g: cancel
stats:
  ctrl-n: down
  ctrl-p: up
  ctrl-v: page-down
  alt-v: page-up
  alt-x: palette
  ctrl-g: cancel
