"""Checking and encoding the inputs, targets and row weights that users pass."""
