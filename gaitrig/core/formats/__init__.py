"""File formats. Readers and writers convert units and axes at the edge."""
