"""What estimators and tests fit: densities, regressions, and bases of functions."""
