"""Reading an armature: its joints, its motion, its skin and its place in the world."""
