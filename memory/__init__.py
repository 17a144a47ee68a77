"""Give Claude Code the few saved notes that matter on each prompt, or nothing."""

__version__ = "0.1.0"
