"""Checking, reading and encoding the data of users. Imports nothing else of the package."""
