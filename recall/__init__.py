"""Answers a question from the index: three legs, fused, and every hit marked against time."""
