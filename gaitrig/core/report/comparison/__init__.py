"""What a comparison shows: its versions, their lanes, bodies and cameras, and the blind test."""
