"""One self-contained HTML page on what the hook has been doing."""
