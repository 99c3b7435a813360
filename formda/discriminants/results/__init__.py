"""Discriminant analysis as the user meets it: labelled tables, the summary, plots and prose."""
