"""Injects a saved note into Claude Code when it applies, and otherwise stays silent."""

__version__ = "0.3.0"
