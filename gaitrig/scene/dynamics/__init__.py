"""The balance, forces and torques of what an armature plays: working them out, keeping them and drawing them."""
