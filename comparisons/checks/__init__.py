"""The studies behind docs/checks.md."""
