# Needs reports/digest.py, which still selects the old column.
findings:
  - path: migrations/002_display_name.sql
    lines: 1
    about: The digest query still uses the old name
    mentions: [digest, recipients]
