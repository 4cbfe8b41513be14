"""What a comparison shows, and the blind test of it."""
