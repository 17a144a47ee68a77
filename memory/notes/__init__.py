"""Notes on disk: where they are, what they say, and what hides them."""
