"""Resampling, tuning, and the assessment of predictions against the truth."""
