# Two faults in one new function.
findings:
  - path: src/sessions.c
    lines: 34-35
    about: The session is read after it is freed
    mentions: [after free, after-free, after it, after being, freed memory, dangling]
  - path: src/sessions.c
    lines: 34
    about: The user string is never freed
    mentions: [leak]
