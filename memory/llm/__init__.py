"""Talking to a model. The only network code is here."""
