# An early return keeps the mutex.
findings:
  - path: quota/limiter.go
    lines: 25-31
    about: Returning ErrExhausted leaves the mutex locked
    mentions: [unlock, deadlock, locked, held, release]
