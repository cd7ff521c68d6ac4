"""Coverage of the intervals, and level and power of the tests."""
