"""Answers a question from memory. `search.recall` runs the steps, and `ranking` scores records."""
