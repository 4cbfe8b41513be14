"""Actions, curves and keys, the NLA stack, and how their frames map to time."""
