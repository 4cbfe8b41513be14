"""The correction layers and the measures of their result."""
