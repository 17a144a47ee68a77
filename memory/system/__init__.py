"""Files, databases and processes. Nothing here knows of notes."""
