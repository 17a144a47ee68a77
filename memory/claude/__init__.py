"""All that knows Claude Code: open this folder when the client changes."""
