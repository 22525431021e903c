# Needs Settings.java, which shows that the timeout is in seconds.
findings:
  - path: src/billing/Gateway.java
    lines: 17
    about: Seconds are read as milliseconds
    mentions: [second]
