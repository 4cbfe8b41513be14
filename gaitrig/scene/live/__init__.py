"""Results that follow the hand: an edited contact, Strength or a bone of the map takes effect at once."""
