"""Reads input into a `Dataset`, and turns a `Batch` of queries on that into a `Sample`."""
