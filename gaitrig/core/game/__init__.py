"""Clips as a game plays them."""
