"""Short names for long texts. Runs on any Python 3."""

import zlib


def checksum(*parts: str) -> str:
    """Eight hex digits. A CRC, since importing hashlib would slow every prompt; it guards against no attacker."""
    return format(zlib.crc32("\0".join(parts).encode("utf-8", "surrogatepass")), "08x")
