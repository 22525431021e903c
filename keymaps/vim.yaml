# The default keys, with the chords of Vim and its diff mode in place of the single-key jumps.
extends: default
main:
  g g: top
  "] c": next-hunk
  "[ c": previous-hunk
  "] f": next-file
  "[ f": previous-file
  "] d": next-thread
  "[ d": previous-thread
  "] l": next-commit
  "[ l": previous-commit
  g f: edit-file
  z h: left
  z l: right
  z R: toggle-whole-file
  ctrl-w w: next-pane
  ctrl-w ctrl-w: next-pane
  ctrl-w l: next-pane
  ctrl-w h: previous-pane
  ctrl-w o: zoom
  ctrl-w v: toggle-split
  ctrl-w x: switch-side
  Z Z: quit
  Z Q: quit
dialog:
  g g: top
  ctrl-f: page-down
  ctrl-b: page-up
plans:
  g g: top
  ctrl-f: page-down
  ctrl-b: page-up
runs:
  g g: top
  ctrl-f: page-down
  ctrl-b: page-up
stats:
  g g: top
  ctrl-f: page-down
  ctrl-b: page-up
