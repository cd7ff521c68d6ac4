"""Pairs of a dataset's columns, measured from a table of counts with no sample to prepare.

`bins` cuts each column by its ranks, `functions` makes orthonormal functions of the bins, and
`tables` counts the rows of a pair. `shells` and `fine` read the table, and `pairs` runs it all.

Given a third column, `strata` cuts it, `products` finds the trend within its strata, `layers` pools
their tables, and `given` runs those.
"""
