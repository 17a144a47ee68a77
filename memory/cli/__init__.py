"""The `memory` command."""
