"""Squash and stretch: actions whose scale is uneven or changes."""
