"""Give Claude Code the few saved notes that matter, at the moment they matter, or nothing."""

__version__ = "0.3.0"
