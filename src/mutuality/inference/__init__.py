"""Intervals and tests. `setting` picks a test's null, and `resampling` runs it."""
