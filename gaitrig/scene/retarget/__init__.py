"""Retargeting a capture onto a character, with the bone maps of both."""
