"""One file for each command, with its `run`, whose docstring is the help, and any `add_arguments`."""
