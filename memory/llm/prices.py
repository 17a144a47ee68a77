"""What a call costs at list prices."""

from __future__ import annotations

# Dollars per million tokens in and out, from Anthropic's price list of December 2026.
_PRICES = {"claude-haiku-5-5": (0.10, 0.50), "claude-haiku-4-5": (1.0, 5.0)}


def dollars(model: str, tokens_in: int, tokens_out: int) -> float | None:
    """None for a model whose price is not known."""
    for known, (price_in, price_out) in _PRICES.items():
        if model.startswith(known):
            return (tokens_in * price_in + tokens_out * price_out) / 1e6
    return None
