"""Trying, installing and checking the product."""
