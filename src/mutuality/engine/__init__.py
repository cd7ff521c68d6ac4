"""Answers batches of queries on a dataset. `answers` measures them, and `running` says where."""
