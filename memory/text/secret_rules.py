"""The table of patterns that find a secret, and the tests that tell a secret from a word or a placeholder."""

from __future__ import annotations

import re
from collections import namedtuple

# The regular expression is `before`, one of the literal `keywords`, then `after`. So a text with none of the keywords
# cannot match, and the expression is not compiled for it. The value is the last group that matched, or else the whole
# match, and `is_secret` decides on it. With `inner`, the values are that pattern's matches within the group.
# With `context`, the rule is only for a text that also has one of those lower-case strings.
Rule = namedtuple("Rule", "keywords after is_secret before flags inner context", defaults=("", re.ASCII.value, "", ()))

# Quotes may be escaped, as they are in JSON inside a string.
QUOTE = r"""\\{0,7}["'`]"""

# Words that stand where a value would: a type, a setting, or the next word of a sentence.
_WORDS = frozenset(
    """
    true false null none nil undefined yes no on off str string int bool boolean bytes text varchar any object number
    secretstr optional required empty blank unset missing invalid unknown default include omit same-origin inherit read
    write auto new await self this that the a an and or not is are was as at by for from in into if of to with without
    when which will can must may should it its but so then only also instead see use uses takes works sets needs flag
    flags option options argument parameter switch prompt field value header here below above same ask env file stdin
    password passwd pass pwd pw secret token key apikey credentials username user bearer basic changeme todo tbd n/a
    expired hashed encrypted hidden masked rotated enabled disabled reset bcrypt scrypt argon2 argon2id pbkdf2 md5 sha1
    sha256 sha512 base64 base32 utf8 oauth2 auth0 ed25519 x25519 secp256k1 aes128 aes256 hs256 rs256 es256 x509 pkcs8
    pkcs12 x-oauth-basic 1password 2fa k8s uint8array
    """.split()
)
_PLACEHOLDER = (
    r"\$(?:[A-Z_][A-Z0-9_]*|[a-z_][a-zA-Z_]*|\d)(?:$|[-./:\[])|\$[{(]|%\w+%$|%[s(]|[#@]?\{[{ ]?[\w.]*(?:$|[} :\[(])"
    r"|<[\w <-]|\[[\w -]*(?:\]|$)|\(|[*&!:@?][A-Za-z_]+$|[A-Z]+(?:_[A-Z0-9]+)+$|(?:~|\.\.?|[A-Z]:)[/\\]|[a-z]+://"
    r"|(?:env|file|fd|arn|vault):|[\w./-]+\.(?:pem|key|txt|json|ya?ml|env|p12|pfx|crt|md|py|[jt]sx?|sh)(?::[\d-]+)?$"
)
# A whole value that refers to a secret which is kept elsewhere.
_REFERENCE = (
    r"(?:.*\$\{\w+(?::?[-?=+][^}]*)?\}|\$?\{\{.*\}\}|\$\([\w./-]+(?: .*)?\)).*|`[\w./-]+ .*`|%\w+%|%s|%\(\w+\)s"
    r"|(?:\$(?:[A-Z_][A-Z0-9_]*|[a-z_]+|\d|env:\w+))+(?:/[\w./-]*)?|<[\w .:-]+>|\[[\w -]+\]|\([\w -]+\)|#?\{[\w.]+\}"
    r"|(?:~|\.\.?|[A-Z]:)?[/\\][\w.-]+(?:[/\\][\w.-]+)*/?|[a-z]+://\S*|(?:env|file|fd|arn|vault):\S+"
)
_FILLER_MARKS = ("redacted", "...", "\u2026", "xxxx", "***", "placeholder", "-here", "_here")


def is_filler(value: str) -> bool:
    """True for a keyword such as `required`, and for a stand-in such as `your-key` or `xxxx`."""
    lowered = value.lower()
    if len(value) < 3 or lowered in _WORDS or len(set(lowered)) == 1 or not any(map(str.isalnum, value)):
        return True
    return lowered.startswith(("your", "example")) or any(mark in lowered for mark in _FILLER_MARKS)


def is_reference(value: str) -> bool:
    """True for a variable, a placeholder, a path or a URL. A generated value is a secret even in brackets."""
    return bool(re.fullmatch(_REFERENCE, value)) and ("$" in value or "://" in value or not is_generated(value))


def is_literal(value: str) -> bool:
    """Whether this could be a secret itself. The value may be cut short, so its start is what marks a placeholder."""
    if is_filler(value):
        return False
    is_path = value.startswith("/") and not is_generated(value.rpartition("/")[2] if "." in value else value)
    if not (is_path or "${" in value or "{{" in value or re.match(_PLACEHOLDER, value)):
        return True
    # A password may start like a placeholder, as `(hunter2` does.
    if " " in value or is_reference(value) or value.startswith(("$(", "${", "{{")):
        return False
    return _has_scattered_symbols(value) or (value[0] in "([{<" and (is_generated(value) or _mixes_characters(value)))


def looks_random(value: str) -> bool:
    """Like `is_generated`, for a value that may have symbols anywhere."""
    return is_generated(value) or _has_scattered_symbols(value) or is_generated(re.sub(r"[^\w\s./:-]", "", value))


def _has_scattered_symbols(value: str) -> bool:
    """Whether letters, digits and symbols alternate more often than they do in code."""
    runs = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+|[\W_]+", value)
    return 8 <= len(value) < 2.4 * len(runs) and len(set(value) & set("!@#$%^&*()+=[]{}<>?|~")) >= 2


def is_unlike_words(value: str) -> bool:
    """True of `hunter2` and `let!mein`, and false of `15-minute`, `24h` and `read-only`."""
    if " " in value or not is_literal(value):
        return False
    is_passphrase = re.fullmatch(r"[A-Za-z]+(?:[-_][A-Za-z]+)*[-_]\d+!", value)
    return _mixes_characters(value) or is_generated(value) or bool(is_passphrase)


def _mixes_characters(value: str) -> bool:
    pieces = [piece for piece in re.split("[-_/.:,]", value) if piece.lower() not in _WORDS]
    return any(re.search(r"[A-Za-z]{2}\d|\d[A-Za-z]+\d|\w[!@#$%^&*+]+\w|\d{6}", piece) for piece in pieces)


def is_generated(value: str) -> bool:
    """Words are long runs of one kind of character. In a generated value the kinds keep changing."""
    for piece in re.findall("[A-Za-z0-9+]{8,}", value):
        runs = re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+", piece)
        numbers = sum(map(str.isdigit, runs))
        if len(runs) >= 4 and len(piece) < len(runs) * (5 if numbers >= 2 else 2.9):
            return True
        if len(piece) >= 16 and numbers and len(runs) > 1 and (piece.islower() or piece.isupper()):
            return True
    return _is_uuid(value)


def _is_uuid(value: str) -> bool:
    return len(value) == 36 and bool(re.fullmatch("[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", value.lower()))


def is_checksum_or_id(value: str) -> bool:
    return _is_uuid(value) or (len(value) in (*range(7, 13), 40, 64) and not value.lower().strip("0123456789abcdef"))


def _is_token(token: str) -> bool:
    """False for words that start like a vendor's token, such as `sk-learn-compatible-estimators`."""
    is_slack_token = token.startswith("xox") and re.search(r"\d{4}", token)
    return bool(is_slack_token or is_generated(token) or re.search("[A-Za-z0-9]{24}", token.replace("xxxx", " ")))


def _is_random_literal(value: str) -> bool:
    return is_literal(value) and looks_random(value)


def _is_cookie(value: str) -> bool:
    """False for preferences such as `dark` or `en-GB`."""
    return is_literal(value) if len(value) >= 16 and " " not in value else is_unlike_words(value)


def _is_exported_cookie(value: str) -> bool:
    return len(value) >= 8 and not is_filler(value) and not is_reference(value)


def _token(keywords: str, after: str, before: str = "") -> Rule:
    """A token that is recognised by its shape alone."""
    return Rule(keywords.split("|"), after, bool, r"(?<![\w-])" + before)


def _command(names: str, between: str) -> Rule:
    """An argument that is a secret to these programs only: `-p` is a password to mysql, and a port to ssh."""
    argument = r"""(?:"([^"\n]{1,4000})"|'([^'\n]{1,4000})'|(?!-)([^\s"'`]*[^\s"'`;,.)\\]))"""
    return Rule(names.split("|"), between + argument, is_literal, "" if "|-" in names else r"(?<![\w-])", flags=0)


_VENDOR_PREFIXES = """
    sk- sk_ rk_live_ rk_test_ whsec_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- gldt- glrt- glptt- glcbt- gloas- glsa_
    glc_ GR1348941 xoxa- xoxb- xoxc- xoxd- xoxe- xoxe. xoxp- xoxr- xoxs- xapp- pypi-Ag npm_ rubygems_ hf_ ya29. AIza
    GOCSPX- 1//0 dop_v1_ doo_v1_ dor_v1_ shpat_ shpca_ shppa_ shpss_ hvs. hvb. hvr. dckr_pat_ dckr_oat_ SG. sq0atp-
    sq0csp- lin_api_ lin_oauth_ ntn_ secret_ figd_ PMAK- pul- dp.pt. dp.st. dp.sa. dp.ct. sntrys_ sntryu_ NRAK- NRII-
    ATATT ATCTT ATBB sbp_ sb_secret_ pscale_tkn_ pscale_pw_ pscale_oauth_ nfp_ vcp_ fo1_ fm2_ rnd_ HRKU- tskey- gsk_
    xai- pplx- r8_ nvapi- pcsk_ lsv2_ tvly- xkeysib- xsmtpsib- re_ phx_ CCIPAT_ bkua_ AKCp cmVmdGtu sqp_ squ_ sqa_
    AGE-SECRET-KEY-1 ops_eyJ dt0c01. CFPAT- pat-na1- pat-eu1- shippo_live_ EZAK ABSK napi_ sl. waka_ access_token$
""".split()
_WEBHOOKS = """
    hooks.slack.com/services/ hooks.slack.com/workflows/ hooks.slack.com/triggers/ office.com/webhook/
    office.com/webhookb2/ hooks.zapier.com/hooks/catch/ /open-apis/bot/v2/hook/
""".split()
_ANY_CASE = (re.ASCII | re.IGNORECASE).value
# The rest of one command, including continued lines.
_THEN = r"(?![\w/:-])(?:[^\n|;&`]|(?<=\\)\n|(?<=\\\r)\n){0,400}?\s"
_USER = r"""["']?[^\s:"']{0,100}"""
_PIPED = r"""(?=["']? {0,4}\|[^\n|]{0,200}?(?:--password-stdin|--with-token|--stdin|sudo -S|secret (?:set|put)))"""
# From a header's name to its value, in HTTP, code, a config file or a HAR file.
_TO_VALUE = (
    rf"(?:{QUOTE},\s{{0,40}}{QUOTE}value)?(?:{QUOTE})?\]?[ \t]{{0,8}}(?:=>|[:=,( ])[ \t]{{0,8}}(?:[fb]?{QUOTE})?"
)
_SCHEMES = "bearer|basic|token|digest|negotiate|ntlm|api-?key|key|bot|ssws|oauth|splunk|jwt|dpop"
_COOKIE_LIST = r"""((?:[\w.-]{1,80}="?[^\s;"'`\\]*"?(?:; ?)?)+)"""
_COOKIE = r"""(?<![\w.-])(?!(?i:path|domain|expires|max-age|samesite)=)[\w.-]+="?([^\s;"]*)"""
_COOKIE_AFTER_FIRST = r"""; ?(?!(?i:path|domain|expires|max-age|samesite)=)[^\s;=]{1,80}=\\?"?([^\s;"'`\\]*)"""
# Between the columns of a table. A paste may turn tabs into spaces, and JSON escapes them.
_TAB = r"(?:[ \t]{1,16}|\\{1,4}t)"
_COLUMN = r"((?:[^\s\\]|\\(?![nrt\\])){0,8000})"
# A quoted string after a key in JSON, Python or JavaScript. It may be cut off, or be inside another string.
_STRING = r"""\\{0,7}["']?\s{0,8}[:=]\s{0,8}(?P<q>\\{0,7}["'])((?:(?!(?P=q))(?:\\.|[^\\\n])){1,8000})"""
_COOKIE_FIELDS = ("httponly", "samesite", "hostonly", "expirationdate", 'cookies"', "cookies:", 'raw":')
# Other records have these too, so with them the value must look random.
_MAYBE_COOKIE_FIELDS = (*_COOKIE_FIELDS, 'domain"', "domain'", "domain\\", "domain:", "cookie", '"sess')

RULES = (
    # Vendors' tokens.
    Rule(_VENDOR_PREFIXES, r"[\w$-]{12,}(?:[.+/%][\w+/%-]{12,})*=*", _is_token, r"(?:(?<!\w)|(?<=\\n))"),
    _token("eyJ", r"[\w-]{8,}\.[\w-]{2,}(?:\.[\w-]*[^\W_][\w-]*){0,3}"),  # JWT
    _token("AKIA|ASIA", r"[A-Z0-9]{16}\b"),  # AWS
    _token("LTAI", r"[A-Za-z0-9]{16,20}\b"),  # Alibaba
    _token("dapi", r"[0-9a-f]{32}(?:-\d)?\b"),  # Databricks
    _token("SK|key-", r"[0-9a-f]{32}\b"),  # Twilio, Mailgun
    _token("-us", r"\d\d?\b", before="[0-9a-f]{32}"),  # Mailchimp
    _token(":AA", r"[\w-]{30,}", before=r"(?:bot)?\d{8,10}"),  # Telegram
    _token("Q~", r"[\w.~-]{31,34}", before=r"[\w.~-]{3}\d"),  # Azure
    _token(".atlasv1.", r"[\w=-]{40,}", before=r"\w{14}"),  # Terraform
    _token(".G", r"[\w-]{5}\.[\w-]{27,}", before=r"[MNO][\w-]{23,27}"),  # Discord
    _token("pat", r"[A-Za-z0-9]{14}\.[0-9a-f]{64}"),  # Airtable
    # URLs and connection strings. First user:password@, where the password may have an @, a slash, or any symbol.
    Rule(["://"], r"""[^\s:/"'`]{0,200}:(?!\d{1,5}[/?#,])([^\s/"'`]{1,400})@""", is_literal),
    Rule(["://"], r"""[\w.%-]{1,80}:(?!\d{1,5}\b|\S{0,20}://)([^\s@"'`]{1,200})@[\w-]""", is_literal),
    Rule(["://"], r"""[\w.%-]{1,80}:(?!\d{1,5}\b|\S{0,200}://)([^\s"]{8,200})@[\w-]""", _is_random_literal),
    Rule(["://"], r"([\w.~%+=-]{16,400})(?::[\w-]{0,20})?@", is_unlike_words),  # A token in the user's place
    Rule(["jdbc:oracle:"], r"""\w{1,9}:\w{1,80}/"?([^\s"]{1,200}?)"?@""", is_literal),
    Rule(["sqlplus", "expdp", "impdp"], r"(?: -\w{1,9})? \w{1,80}/([^\s@]{1,200})", is_literal),
    Rule(["@tcp(", "@unix("], "", is_literal, r"""(?<=\w):([^\s:"'`]{1,200})"""),  # Go's MySQL driver
    Rule(["@"], r"[\w.-]{1,200}:\d{2,5}\b", is_unlike_words, r"""(?<![\w./:-])\w{1,80}[:/]([^\s:/@"'`]{6,200})"""),
    Rule(["sig=", "signature=", "code="], r"([\w%+/=~-]{12,})", is_unlike_words, r"[?&;](?:x-\w{1,9}-)?", _ANY_CASE),
    Rule(_WEBHOOKS, r"([\w/@-]+)", is_unlike_words),
    Rule(["discord.com/api/", "discordapp.com/api/"], r"(?:v\d+/)?webhooks/([\w/@-]+)", is_unlike_words),
    Rule([":5432:", ":*:"], r"[\w*-]{1,80}:[\w*@.-]{1,80}:(\S+)", is_literal),  # .pgpass
    # HTTP headers.
    Rule(["signature"], r"[\w-]{0,9}: ?(?:\w{1,9}=)?([\w+/=-]{12,})", is_unlike_words, r"x-[\w-]{0,40}", _ANY_CASE),
    Rule(
        ["authorization"], rf"{_TO_VALUE}(?:{_SCHEMES}) ([\w.~+/=:|%-]{{7,}}[\w=])(?!\w| \w)", is_literal, "", _ANY_CASE
    ),
    Rule(["authorization"], _TO_VALUE + r"(?:[\w-]{1,20} )?([\w.~+/=:|%-]*[\w=])", is_unlike_words, flags=_ANY_CASE),
    Rule(
        ["response=", "oauth_signature=", "signature="],
        r'"?([\w%+/=-]{12,})',
        is_unlike_words,
        before=r"\b",
        flags=_ANY_CASE,
        context=["authorization"],
    ),
    Rule(["auth=(", "basicauth("], r"""["'][^"'\n]{1,100}["'], ?["']([^"'\n]{1,200})""", is_literal, flags=_ANY_CASE),
    Rule(["bearer "], r"([\w.~+/=|-]{11,}[\w=])", is_unlike_words, flags=_ANY_CASE),
    # Cookies.
    Rule(["cookie"], f"s?{_TO_VALUE}{_COOKIE_LIST}", _is_cookie, flags=_ANY_CASE, inner=_COOKIE),
    Rule([" -b "], f"[\"']?{_COOKIE_LIST}", _is_cookie, inner=_COOKIE),
    Rule(["cookie"], rf"s?{_TO_VALUE}[^\s;=]{{1,80}}=(.*)", _is_cookie, flags=_ANY_CASE, inner=_COOKIE_AFTER_FIRST),
    Rule(["set-cookie3: "], _COOKIE_LIST, _is_cookie, flags=_ANY_CASE, inner=_COOKIE),  # Python's LWP format
    Rule(  # Netscape's cookies.txt
        ["true", "false"],
        rf"{_TAB}/[^\s\\]{{0,200}}{_TAB}(?:true|false)(?:{_TAB}-?[\d.]{{1,30}})?{_TAB}[^\s\\]{{1,200}}{_TAB}{_COLUMN}",
        _is_exported_cookie,
        flags=_ANY_CASE,
    ),
    Rule(  # A row of the cookie table in a browser's developer tools: name, value, domain, path, expiry
        ["\t"], r"([^\s]{8,8000})\t[\w.-]{1,200}\t/\S{0,200}\t(?:Session|\d{4}-|[A-Z][a-z]{2}, )", _is_exported_cookie
    ),
    Rule(["value", "content raw"], _STRING, _is_cookie, r"\b", _ANY_CASE, context=_COOKIE_FIELDS),  # JSON exports
    Rule(["value"], _STRING, _is_random_literal, r"\b", _ANY_CASE, context=_MAYBE_COOKIE_FIELDS),
    Rule(["value: "], r"([\w%+/=.:|~-]+)(?![^\r\n])", _is_random_literal, context=_MAYBE_COOKIE_FIELDS),  # YAML
    Rule(  # A dictionary from name to value
        ["cookie"], r"""s?\\{0,7}["']?\s{0,8}[:=(]\s{0,8}\{([^{}]*)""", is_unlike_words, flags=_ANY_CASE, inner=_STRING
    ),
    Rule(["cookie(", "cookies.set("], r"""["'][^"'\n]{1,100}["'], ?["']([^"'\n]+)""", _is_cookie, flags=_ANY_CASE),
    Rule(["sessionid=", "_session=", "connect.sid=", "COOKIE="], r"""["']?([\w%+/=.:|~-]{20,})""", is_unlike_words),
    # Commands.
    Rule(["echo ", "printf "], r"""(?:-n )?["']?([^\s"'|]{1,400})""" + _PIPED, is_literal),
    Rule(["chpasswd"], "", is_literal, r"""echo ["']?\w{1,40}:([^\s"'|]{1,200})["']? {0,4}\| {0,4}(?:sudo )?"""),
    _command("mysql|mysqldump|mysqladmin|mysqlimport|mysqlsh|mysqlcheck|mariadb|mariadb-dump", _THEN + r"-p(?!\d+:\d)"),
    _command("7z|7za|unrar|rar a", _THEN + "-p"),
    _command(
        "docker login|podman login|buildah login|skopeo login|nerdctl login|registry login|oras login",
        _THEN + "-p[ =]?",
    ),
    _command("az login|az acr login|az sql|oc login|cf login|fly login", _THEN + "-p[ =]"),
    _command(
        "mongo|mongosh|mongodump|mongorestore|mongoexport|mongoimport|cqlsh|cypher-shell|twine",
        _THEN + r"-p (?!\d+:\d)",
    ),
    _command("sshpass", " {1,8}-p ?"),
    _command("redis-cli|valkey-cli", _THEN + r"(?:-a|AUTH|auth) (?:default )?"),
    _command("sqlcmd|bcp|isql|ipmitool|mosquitto_pub|mosquitto_sub|zip|unzip", _THEN + "-P ?"),
    _command("ldapsearch|ldapadd|ldapmodify|ldapdelete|ldapwhoami|ldappasswd|-generic-password", _THEN + "-w "),
    _command("ssh-keygen", _THEN + "-[NP] "),
    _command("openssl", _THEN + r"(?:-[kK]|-hmac) "),
    _command("openssl", r" passwd(?: -\w{1,6}){1,3} "),
    _command("-pass|-passin|-passout|-password", r""" ["']?pass:"""),
    _command("curl", _THEN + r"(?:-[a-zA-Z]{0,4}[uU] ?|--(?:proxy-)?user[ =])" + _USER + ":"),
    _command("curl", _THEN + r"""(?:-b|--cookie) ["']?[\w.-]{1,80}="""),
    _command("http|https|xh", rf"(?= ){_THEN}(?:-a|--auth)[ =]{_USER}:"),
    _command("--creds|--src-creds|--dest-creds|--basic-auth", f"[ =]{_USER}:"),
    _command("smbclient|rpcclient", f"{_THEN}-U ?{_USER}%"),
    _command("lftp", f"{_THEN}-u {_USER},"),
    _command("htpasswd", r" -[a-zA-Z]{0,4}b[a-zA-Z]{0,4} (?:\S{0,200}[./]\S{1,80} )?[\w-]{1,80} "),
    _command("gh secret set", _THEN + "(?:-b ?|--body[ =])"),
    _command("keyvault secret set|ssm put-parameter|secretsmanager", _THEN + "--(?:value|secret-string)[ =]"),
    _command("--with-token|--password-stdin", " <<< ?"),
    _command("IDENTIFIED|identified", r"(?: (?:WITH|with) \w{1,40})? (?:BY (?!\w+ [a-z])|by (?=['\"]))"),
    _command("requirepass|masterauth", r" {1,8}(?=\S{1,200}[ \t\r]{0,8}(?:\n|$| -)|[\"'])"),
    _command("rabbitmqctl", r" (?:add_user|change_password) \S{1,80} "),
    _command("vault login", r" (?![\w-]{1,40}=)(?=\S{0,80}\d)"),
    _command("AUTH", r" (?:default )?(?=\S{6})(?=\S{0,80}[a-z])(?=\S{0,80}\d)"),
    _command("ConvertTo-SecureString", r"(?: -String)? (?=[\"'])"),
    _command("ENV", r" \w{0,60}PASSWORD {1,8}"),
    _command("machine|default", r"(?:\s{1,16}[\w.-]{1,200})?\s{1,16}login\s{1,8}\S{1,200}\s{1,16}password\s{1,8}"),
)
