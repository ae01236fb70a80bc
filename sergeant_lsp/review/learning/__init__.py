"""What the user has said of earlier reviews, and how that changes the next."""
