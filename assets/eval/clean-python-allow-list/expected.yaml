# Clean. It looks like SQL injection until catalog/sorting.py is read.
findings: []
