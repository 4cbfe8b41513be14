"""Puts a take on another skeleton."""
