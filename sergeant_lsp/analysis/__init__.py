"""Name resolution, value flow and summaries."""
