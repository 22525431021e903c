# Clean. A rewrite with the same behaviour.
findings: []
