"""Numerical building blocks: arrays in, arrays out, no labels."""
