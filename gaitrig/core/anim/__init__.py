"""Skeletons, their motion and their poses."""
