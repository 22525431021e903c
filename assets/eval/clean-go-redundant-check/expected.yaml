# Clean. The removed check cannot fire, as users/store.go shows.
findings: []
