"""Everything that needs no Blender. Metres, seconds, radians, Z up, quaternions wxyz."""
