"""The public functions. Each reads its arguments, builds queries, and reads the answers."""
