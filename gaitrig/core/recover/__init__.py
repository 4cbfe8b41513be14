"""Undoes what a camera or a tracker did to a take: a tilted world, a pinned root and glitches."""
