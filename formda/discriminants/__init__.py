"""Discriminant analysis: `solver` fits it, `inference` tests it, and `results` reports it."""
