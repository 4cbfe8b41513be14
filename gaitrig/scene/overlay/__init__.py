"""Contacts, drawn in the viewport and the timeline."""
