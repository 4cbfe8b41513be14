"""New motion from old. Every edit keeps its contacts and ends in the correction."""
