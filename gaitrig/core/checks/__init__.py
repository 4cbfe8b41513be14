"""Checks of a result against its input that know nothing of the contacts, soles and ground that made it."""
