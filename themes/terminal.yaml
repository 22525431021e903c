# Your terminal's own background and 16 colours.
colors:
  background: default
  text: default
  muted: bright-black
  border: bright-black
  accent: cyan
  bar: default
  cursor: default
  selection: default
  match: yellow
  added: green
  removed: red
  added-line: default
  removed-line: default
  added-word: default
  removed-word: default
  critical: magenta
  high: red
  medium: yellow
  low: blue
  comment: bright-black
  keyword: magenta
  string: green
  constant: yellow
  function: blue
  type: cyan
  attribute: yellow
