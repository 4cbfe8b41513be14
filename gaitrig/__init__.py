"""GaitRig: clean, planted animation from motion capture."""
