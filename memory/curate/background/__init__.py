"""Capture and enrichment that nobody watches: when they run, how much they may spend, and where they stopped."""
