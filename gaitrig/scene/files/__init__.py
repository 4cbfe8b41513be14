"""Importing and exporting takes."""
