"""The graph's part in recall: resolve the question, read the states, and mark the hits."""
