"""Boolean factor analysis: `factorize` and its results."""
