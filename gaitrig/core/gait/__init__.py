"""What the feet do: tracks, the floor and contacts."""
