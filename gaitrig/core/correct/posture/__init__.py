"""The whole-body solve: contacts of every site but the feet, the floor under the skin, and clearance."""
