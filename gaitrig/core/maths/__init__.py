"""Rotations, signals, least squares, two-bone IK and progress. Nothing here knows a skeleton."""
