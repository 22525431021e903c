# Floor division loses the last, partial page.
findings:
  - path: src/export.rs
    lines: 10-11
    about: Entries after the last full page are not exported
    mentions: [last, partial, remainder, remaining, trailing, ceil, truncat]
