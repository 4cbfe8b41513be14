"""Motion that the project generates itself, with contacts known exactly."""
