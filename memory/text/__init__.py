"""Plain text: its search terms, and cutting it to size."""
