"""Drawing: arrays in, Axes out. Imported only when a plot is asked for."""
