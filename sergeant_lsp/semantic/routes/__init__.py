"""Which model reviews, where its requests go, and how they travel."""
