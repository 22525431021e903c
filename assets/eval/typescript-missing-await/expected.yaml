# Needs src/access.ts, which shows that canEdit is asynchronous.
findings:
  - path: src/documents.ts
    lines: 12
    about: The promise is always truthy, so anyone may edit
    mentions: [await, promise, async]
