"""A character's clips for a game: making them, and their export."""
