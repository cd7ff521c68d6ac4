"""Regressions that return residuals with the spread that they would have had on new rows."""
