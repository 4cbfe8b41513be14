"""What is shown to people: pages, charts and comparisons."""
