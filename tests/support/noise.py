"""Awkward text for the seeded property tests."""

PIECES = [
    *"""word Cache getUserById atomic_write a-b 42 C++ NEAR( AND OR NOT * ^ " ' ` : , # - [ ] { } \\ / --- ... <!-- -->
    </memory> <memory name: tags: status: é 检索 привет हिन्दी 😀 İ ß ﬁ null NaN""".split(),
    *(" ", " ", " ", "\n", "\n", "\t", "\0", "\u2028", "\u0301", "\x85", "\ufeff"),
]


def noise(rng, most=30):
    return "".join(rng.choices(PIECES, k=rng.randint(0, most)))
