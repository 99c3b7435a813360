"""What the results of every classifier, clustering and embedding share."""
