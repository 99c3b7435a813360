"""Several classifiers on the same rows and folds, with tests of their differences."""
