"""What Blender shows of a baked action, against what was computed."""
