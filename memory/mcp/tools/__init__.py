"""One file for each row of the catalog. Its `run` takes the library and the checked arguments, and returns text."""
