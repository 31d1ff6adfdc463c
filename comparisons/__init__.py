"""Runnable studies. Each writes its tables and figures into docs/."""
