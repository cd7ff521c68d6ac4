"""What the public functions return, and how it is printed and drawn. No statistics."""
