"""Folds, and the assessment of predictions against the truth."""
