"""Timings against peers. Run `python -m tests.benchmarks`; docs/performance.md has the table."""
