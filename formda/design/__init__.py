"""From a formula and a data frame to columns of numbers, now and again for new rows."""
