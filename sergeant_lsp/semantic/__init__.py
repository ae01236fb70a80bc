"""The model's part in a review: packets, routes, grounding and the council."""
