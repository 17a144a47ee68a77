"""What the name of a field, variable or option says about its value."""

from __future__ import annotations

import re

# A password may be any word. A token is at least no sentence. A key is a secret only if it looks generated, and under
# a vague name only if it is no checksum or id either.
PASSWORD, TOKEN, KEY, VAGUE = "password", "token", "key", "vague"

_PASSWORD_ENDINGS = tuple(
    "password passwd passphrase passcode pwd psk storepass keypass dbpass sshpass userpass rootpw bindpw".split()
)
_TOKEN_ENDINGS = tuple(
    """
    secret token credential credentials apikey accesskey secretkey privatekey accountkey authkey signingkey masterkey
    encryptionkey licensekey subscriptionkey presharedkey secretkeybase secretstring clientkeydata dockerconfigjson
    """.split()
)
_KEY_ENDINGS = ("auth", "salt", "creds", "secrets", "secretid", "tokens", "passwords", "apikeys", "jwt", "bearer")
_TELLING_PARTS = frozenset(("password", "secret", "token", "key", "apikey", "pass", "pw"))
# With one of these, the name is of something public, or of something about the secret.
_HARMLESS_PARTS = frozenset(
    """
    no ask is has use max min num public pub publishable cache sort partition foreign idempotency object s3 row page
    next continuation id ids name names file path dir url uri endpoint type ref env var header field length count hash
    fingerprint address arn version stdin policy prefix first second single commit
    """.split()
)


def kind_of_name(name: str) -> str:
    """One of the four kinds, or "" for a name that says nothing."""
    parts = [part.lower() for part in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
    joined = "".join(parts)
    if not parts or (len(parts) > 1 and parts[-2] in ("no", "ask", "page", "has", "public", "continuation")):
        return ""
    if joined.endswith(_PASSWORD_ENDINGS):
        return PASSWORD
    if joined.endswith(_TOKEN_ENDINGS):
        return TOKEN
    if joined.endswith(_KEY_ENDINGS) or parts[-1] == "pat":
        return KEY
    if joined.endswith(("jsessionid", "sessid", "hmac")):
        return VAGUE
    if _HARMLESS_PARTS.intersection(parts) or not _TELLING_PARTS.intersection(parts):
        return ""
    if parts[-1] in ("pass", "pw"):
        return PASSWORD if len(parts) > 1 else TOKEN
    if "password" in parts and name.isupper():
        return TOKEN
    return VAGUE if joined == "key" else KEY
