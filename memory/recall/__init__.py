"""From a prompt to the notes that Claude gets. Start reading at hook.py, then pipeline.py."""
