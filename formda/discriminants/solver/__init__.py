"""The mathematics of discriminant analysis, on group moments and arrays."""
