"""The geometry of a comparison scene: where the takes stand, their bodies and marks, and the cameras."""
