"""Secrets that only the program gives away: `-p` is a password to mysql, a port to ssh and neither to mkdir."""

from __future__ import annotations

import re
from collections.abc import Iterator

# The rest of one command, over continued lines too.
_THEN = r"(?![\w/:-])(?:[^\n|;&`]|(?<=\\)\n|(?<=\\\r)\n){0,400}?\s"
_USER = r"""["']?[^\s:"']{0,100}"""
_PIPED = r"""(?=["']? {0,4}\|[^\n|]{0,200}?(?:--password-stdin|--with-token|--stdin|sudo -S|secret (?:set|put)))"""

# (the words that name the command, what stands between them and the secret)
_COMMANDS = (
    ("mysql|mysqldump|mysqladmin|mysqlimport|mysqlsh|mysqlcheck|mariadb|mariadb-dump", _THEN + r"-p(?!\d+:\d)"),
    ("7z|7za|unrar|rar a", _THEN + "-p"),
    ("docker login|podman login|buildah login|skopeo login|nerdctl login|registry login|oras login", _THEN + "-p[ =]?"),
    ("az login|az acr login|az sql|oc login|cf login|fly login", _THEN + "-p[ =]"),
    ("mongo|mongosh|mongodump|mongorestore|mongoexport|mongoimport|cqlsh|cypher-shell|twine", _THEN + r"-p (?!\d+:\d)"),
    ("sshpass", " {1,8}-p ?"),
    ("redis-cli|valkey-cli", _THEN + r"(?:-a|AUTH|auth) (?:default )?"),
    ("sqlcmd|bcp|isql|ipmitool|mosquitto_pub|mosquitto_sub|zip|unzip", _THEN + "-P ?"),
    ("ldapsearch|ldapadd|ldapmodify|ldapdelete|ldapwhoami|ldappasswd|-generic-password", _THEN + "-w "),
    ("ssh-keygen", _THEN + "-[NP] "),
    ("openssl", _THEN + r"(?:-[kK]|-hmac) "),
    ("openssl", r" passwd(?: -\w{1,6}){1,3} "),
    ("-pass|-passin|-passout|-password", r""" ["']?pass:"""),
    ("curl", _THEN + r"(?:-[a-zA-Z]{0,4}[uU] ?|--(?:proxy-)?user[ =])" + _USER + ":"),
    ("curl", _THEN + r"""(?:-b|--cookie) ["']?[\w.-]{1,80}="""),
    ("http|https|xh", rf"(?= ){_THEN}(?:-a|--auth)[ =]{_USER}:"),
    ("--creds|--src-creds|--dest-creds|--basic-auth", f"[ =]{_USER}:"),
    ("smbclient|rpcclient", f"{_THEN}-U ?{_USER}%"),
    ("lftp", f"{_THEN}-u {_USER},"),
    ("htpasswd", r" -[a-zA-Z]{0,4}b[a-zA-Z]{0,4} (?:\S{0,200}[./]\S{1,80} )?[\w-]{1,80} "),
    ("gh secret set", _THEN + "(?:-b ?|--body[ =])"),
    ("keyvault secret set|ssm put-parameter|secretsmanager", _THEN + "--(?:value|secret-string)[ =]"),
    ("--with-token|--password-stdin", " <<< ?"),
    ("IDENTIFIED|identified", r"(?: (?:WITH|with) \w{1,40})? (?:BY (?!\w+ [a-z])|by (?=['\"]))"),
    ("requirepass|masterauth", r" {1,8}(?=\S{1,200}[ \t\r]{0,8}(?:\n|$| -)|[\"'])"),
    ("rabbitmqctl", r" (?:add_user|change_password) \S{1,80} "),
    ("vault login", r" (?![\w-]{1,40}=)(?=\S{0,80}\d)"),
    ("AUTH", r" (?:default )?(?=\S{6})(?=\S{0,80}[a-z])(?=\S{0,80}\d)"),
    ("ConvertTo-SecureString", r"(?: -String)? (?=[\"'])"),
    ("ENV", r" \w{0,60}PASSWORD {1,8}"),
    ("machine|default", r"(?:\s{1,16}[\w.-]{1,200})?\s{1,16}login\s{1,8}\S{1,200}\s{1,16}password\s{1,8}"),
)
_QUOTED = r""""([^"\n]{1,4000})"|'([^'\n]{1,4000})'"""
_ARGUMENT = rf"""(?:{_QUOTED}|(?!-)([^\s"'`]*[^\s"'`;,.)\\]))"""
# (signs, a pattern whose group is the secret), where the secret comes before the command.
_PIPES = (
    (("-stdin", "--with-token", "sudo -S", " secret "), r"""(?:echo|printf) (?:-n )?["']?([^\s"'|]{1,400})""" + _PIPED),
    (("chpasswd",), r"""echo ["']?\w{1,40}:([^\s"'|]{1,200})["']? {0,4}\| {0,4}(?:sudo )?chpasswd"""),
)


def command_secrets(text: str) -> Iterator[tuple[int, int]]:
    words = set(text.split())
    patterns = [pattern for signs, pattern in _PIPES if any(sign in text for sign in signs)]
    for names, between in _COMMANDS:
        # Only the end of a name is looked for, since a folder or a quote may come before it.
        if any(name + " " in text or name in words for name in names.split("|")):
            start = "" if "|-" in names else r"(?<![\w-])"
            patterns.append(f"{start}(?:{names}){between}{_ARGUMENT}")
    for pattern in patterns:
        for found in re.finditer(pattern, text):
            from memory.text.secret_values import is_literal

            group = found.lastindex or 0
            if is_literal(found[group]):
                yield found.span(group)
