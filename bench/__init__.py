"""Trials of a binary from outside: `python3 -m bench` for speed, `bench.soak` and `bench.crashes` for faults."""
