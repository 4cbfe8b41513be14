"""Detect Contacts and Fix Feet, with their options and the list of contacts."""
