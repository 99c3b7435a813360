"""The shortcut for the permutation test: linear discriminant analyses of many shuffles at once.

A problem is one shuffle on one set of training rows. Its `members` (g, n) mark the training rows
of each group. What is too close to call, or near to singular, is NaN and is left to a plain refit.
"""
