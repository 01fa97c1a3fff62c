"""Measurements of a toolbang binary from outside: `python3 -m bench` for speed, `python3 -m bench.soak` for faults."""
