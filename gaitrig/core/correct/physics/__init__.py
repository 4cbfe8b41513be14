"""Physics: the least change after which the contacts can give the forces that the motion needs."""
