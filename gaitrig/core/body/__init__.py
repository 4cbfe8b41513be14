"""Which joint is which, and the shape of the feet."""
