"""Several classifiers on several data sets, real or simulated, with tests of their ranks."""
