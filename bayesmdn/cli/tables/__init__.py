"""Tables in files: reading them, choosing their columns and rows, and writing them."""
