# Clean. A small feature, done correctly.
findings: []
