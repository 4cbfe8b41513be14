"""The pictures of the gait page, as SVG. None grows with the length of the take."""
