"""Motion from what video and text-to-motion tools give: the rotations of a body model, or joint positions."""
