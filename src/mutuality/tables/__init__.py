"""Whole tables: `columns` reads them, `grid` measures every pair in tiles, the rest ask."""
