"""The `memory` command. Each module registers a group of commands, and holds their output."""
