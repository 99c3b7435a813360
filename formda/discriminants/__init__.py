"""Discriminant analysis: `model` holds the mathematics, and `results` labels and reports it."""
