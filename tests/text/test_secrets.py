import random
import re
import string

import pytest

from memory.text.secret_rules import RULES
from memory.text.secrets import KEY_VARIABLES, REDACTED, redact
from tests.support.growth import assert_linear

TAIL = "a1B2c3D4e5F6g7H8i9J0"
HEX = "0f3a9c41d27be865"
BEGIN, END = (f"-----{edge} %sPRIV" + "ATE KEY%s-----" for edge in ("BEGIN", "END"))
KEY_LINE = TAIL + "+/" + TAIL + "/Zz"


def rows(table):
    """One example a line, with § for the secret, ¶ for a line end and → for a tab."""
    return [line.replace("¶", "\n").replace("→", "\t") for line in table.strip().splitlines()]


# Here even a plain word is a secret.
PASSWORD_PLACES = rows(r"""
postgres://app:§@db/x
mongodb+srv://app:§@cluster.example.net/x?retryWrites=true
rediss://:§@cache:6380/0
smtp://me@example.com:§@mail.example.com:587
Driver={ODBC Driver 18};Server=db;UID=app;PWD=§;Encrypt=no
Host=db;Password=§;Pooling=true
jdbc:postgresql://db/x?user=app&password=§&ssl=true
jdbc:oracle:thin:app/§@//db:1521/x
sqlplus app/§@db
app:§@unix(/run/mysql.sock)/x
psql "host=db password=§ dbname=x"
PGPASSWORD=§ psql -h db
curl -s -u admin:§ localhost
curl --user 'admin:§' localhost
http -a admin:§ localhost
mysqldump -h db \¶  -p§ x
mysql -p'§' x
mysql --password §
wget --http-password=§ localhost
redis-cli -h cache -a § ping
mongosh -u app -p § x
az login --service-principal -u app -p § --tenant t
az keyvault secret set --name db --value "§"
gh secret set DEPLOY --body §
echo § | docker login -u app --password-stdin
podman login -p § registry.example.com
sshpass -p § ssh -p 2222 host
sqlcmd -S db -U sa -P §
ldapsearch -x -w § -b dc=example
openssl pkcs12 -export -passout pass:§ -out a.p12
openssl enc -aes-256-cbc -k § -in a
keytool -keypass § -list
htpasswd -bc .htpasswd app §
kubectl create secret generic db --from-literal=password=§
CREATE USER app IDENTIFIED BY '§';
ALTER ROLE app WITH PASSWORD '§';
requirepass §
machine example.com¶  login app¶  password §
ENV DB_PASSWORD §
ENV PASSWORD §
sqlplus scott/§
echo § | gh secret set DB
echo app:§ | sudo chpasswd
export SMTP_PASS='§'
spring.datasource.password=§
db:¶  password: §¶  port: 5432
password = "§"
password: str = "§"
{"dbPassword":"§","port":1}
"{\\\"passwd\\\": \\\"§\\\"}"
'password' => '§',
- name: SMTP_PASSWORD¶  value: "§"
{"name": "API_TOKEN", "value": "§"}
<add key="DbPassword" value="§"/>
<user name="app" password="§"/>
<wsse:Password Type="text">§</wsse:Password>
<password><![CDATA[§]]></password>
<property name="password">§</property>
<name>db.password</name>¶<value>§</value>
client_secret: §
rabbitmqctl add_user app §
ConvertTo-SecureString "§" -AsPlainText
get(url, auth=("app", "§"))
Authorization: Bearer §
""")
TOKEN_PLACES = rows(r"""
https://§@git.example.com/a.git
https://§:x-oauth-basic@git.example.com/a.git
https://a.example.net/b?sp=r&sig=§&se=2030
https://a.example.com/b?X-Amz-Signature=§&X-Amz-Expires=60
https://a.example.com/b?key=§
AccountName=a;AccountKey=§;EndpointSuffix=example.net
https://discord.com/api/webhooks/§
https://hooks.slack.com/services/§
-H "Proxy-Authorization: Custom §"
request.setHeader("Authorization", "Basic §")
headers.set("X-Api-Key", "§")
X-Functions-Key: §
PRIVATE-TOKEN: §
Cookie: theme=dark; sid=§; lang=en
Set-Cookie: id=§; Path=/; HttpOnly
curl -b "sid=§" localhost
//registry.example.com/:_authToken=§
_auth = §
aws configure set aws_secret_access_key §
deploy --api-key § --force
STRIPE_KEY=§
app:§@db:5432/x
vault login §
deploy --key §
{"tokens": ["§"]}
<add value="§" key="ApiKey"/>
- value: §¶  name: DB_PASSWORD
API_KEY_STAGING=§
client-key-data: §
token: >-¶  §¶next: 1
**API key:** `§`
| password | § |
the password for staging is §, sadly
my token is §.
${DB_PASSWORD:-§}
密码 password=§，不要提交
""")
COOKIE_PLACES = rows(r"""
.shop.example→TRUE→/→TRUE→0→sessionid→§
#HttpOnly_shop.example→FALSE→/app→FALSE→1893456000→_shop→§¶shop.example→FALSE→/→FALSE→0→theme→dark
.shop.example   TRUE   /   FALSE   1893456000   li_at   §
shop.example→FALSE→/→FALSE→→li_at→§
"# jar\n.shop.example\tTRUE\t/\tTRUE\t0\tli_at\t§\n"
[{"domain": ".shop.example", "name": "li_at", "value": "§"}, {"name": "theme", "value": "dark"}]
{¶  "value": "§",¶  "httpOnly": true,¶  "name": "a"¶}
[{'name': 'a', 'path': '/', 'sameSite': 'Lax', 'value': '§'}]
{ name: 'a', value: '§', domain: 'shop.example' }
"[{\"domain\":\"shop.example\",\"name\":\"a\",\"value\":\"§\"}]"
[{"domain": "shop.example", "name": "a", "value": "§
"cookies": [{"name": "a", "value": "§"}]
[{"name": "sessionid", "value": "§"}]
{"Host raw": "https://shop.example/", "Name raw": "a", "Content raw": "§"}
- name: a¶  value: §¶  httpOnly: true
{"Request Cookies": {"theme": "dark", "a": "§"}}
cookies = {¶    'a': '§',¶}
{"name": "Cookie", "value": "§"}
{"name": "Authorization", "value": "Basic §"}
Cookie: state={"i":0}; a[b]=§; lang=en
Set-Cookie3: a="§"; path="/"; domain="shop.example"
<Cookie a=§ for .shop.example/>
New-Object System.Net.Cookie("a", "§", "/", "shop.example")
a→§→.shop.example→/→Session→41
sessionid=§
""")
ENV_PLACES = rows(r"""
APP_ENV=prod¶DB_PASSWORD=§¶DEBUG=0
export DB_PASSWORD=§
DB_PASSWORD=§ # rotate it
DB_PASSWORD='§'
JWT_SECRET="§"
    - POSTGRES_PASSWORD=§
+SMTP_PASS=§
    12→DB_PASSWORD=§
""")
DOCUMENT_PLACES = rows(r"""
The runbook is at https://docs.google.com/document/d/§/edit?usp=sharing.
[budget](https://docs.google.com/spreadsheets/d/§/edit#gid=0)
https://drive.google.com/drive/u/0/folders/§
https://drive.google.com/open?id=§
docs.google.com/forms/d/e/§/viewform
https://acme.sharepoint.com/:w:/s/ops/§?e=4
https://www.figma.com/design/§/Checkout
https://wiki.example.com/x/§
https://www.youtube.com/playlist?list=§
The budget's spreadsheet is §.
Upload to the folder with the id `§`
SHEET_ID=§
credentials: https://docs.google.com/document/d/§/edit?usp=sharing
[key-rotation](https://capital.sharepoint.com/:w:/s/ops/§)
{"documentId": "§"}
""")
CREDENTIAL_PLACES = rows(r"""
https://rpc.example.com/v2/§
https://example.com/files/reset/§
https://hooks.example.com/d/§
https://docs.example.com/d/1?t=§
https://example.com/file/1#§
https://docs.example.com/d/1 needs §
the session id is §
connect with the id admin §
put this in the .env file: §
the key for that folder is §
""")
HARMLESS = rows(r"""
DB_PASSWORD=¶API_TOKEN=${VAULT_TOKEN}¶SMTP_PASS=<your password>¶JWT_SECRET=$(cat /run/secret)¶PWD=/home/app
DB_PASSWORD="{{ vault_password }}"¶API_TOKEN=$CI_TOKEN¶APP_SECRET=changeme¶USE_PASSWORD=true
PASSWORD = os.environ["DB_PASSWORD"]¶password = derive(salt)¶TOKEN=process.env.TOKEN
Set `DB_PASSWORD=` first, or pass API_TOKEN=$(cat token.txt) and DB_PASSWORD=<oauth2-token>.
password: (optional)
credentials = '{0}:{1}'.format(user, passwd)¶encoded = b64encode(credentials) or '',
domain: shop.example¶env:¶  - name: REGION¶    value: europe-west4-production¶  - {value: "the-shared-bucket"}
session({cookie: {domain: 'accounts.shop.example', sameSite: 'strict'}})
.shop.example TRUE / TRUE 0 sessionid <value>
{"sessionId": "a91f34c2de7781ab", "domain": "x", "value": "Cannot connect to the server"}
the password is hashed with argon2 and the token is refreshed
The root password: changes weekly. The access token: 30-day lifetime.
Key passphrase: optional. Pass --password when it asks.
token: expired
password: str
password: required
password = read_password()
connect(password=db_password, token=token, key=settings.API_KEY)
API_KEY=$FROM_VAULT and password: <yours>
password: ${{ secrets.DB_PASSWORD }}
API_KEY=your-api-key
{"password": "", "token": null, "label": "x"}
{"password": "Enter your password"}
fetch(url, {credentials: "include"})
postgres://app:${PASSWORD}@db/x and postgres://user:password@db/x
Authorization: Bearer $TOKEN, or Authorization: Bearer <token>
Authorization: required for every route
Use bearer authentication, and set the cookie: SameSite=Strict
PWD=/home/app and password_file: /run/secrets/db and private_key: ~/.ssh/id_ed25519
task-management-framework-for-disk-usage sk-learn-compatible-estimators npm_config_registry_url
commit 5a985415ad341f141b10fb3cd4006e7bd9ae6cac
cache key: 5a985415ad341f141b10fb3cd4006e7bd9ae6cac
key: 3f2b8c1e-7a4d-4e9b-9c55-0d1e2f3a4b5c
Idempotency-Key: 3f2b8c1e-7a4d-4e9b-9c55-0d1e2f3a4b5c
TestOAuth2ClientRefreshesAnExpiredTokenOnce
max_tokens=4096 at http://localhost:8080/users/@me
ssh://git@example.com:22/a.git and git@example.com:a/b.git
mkdir -p dir && docker run -p 80:80 -u 1000:1000 app && ssh -p 2222 host
docker run --name mysql -p3306:3306 mysql
mysql -u root -p orders; mkdir -pv build
sshpass -f file ssh -p 2222 host
redis-cli -p 6380 ping, psql -p 5432 --no-password orders
docker login --password-stdin registry.example.com
- name: DB_PASSWORD¶  valueFrom:¶    secretKeyRef:¶      key: db-password
originSessionId: 3f2b8c1e-7a4d-4e9b-9c55-0d1e2f3a4b5c
Use --password sparingly, and run vault login first.
gpg: key 0F3A9C41D27BE865 imported
integrity sha512-a1B2c3D4e5F6g7H8i9J0a1B2c3D4e5F6g7H8i9J0==
Rows are identified by their key.
""")


def generated(seed):
    return "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=23)) + "4"


def assert_redacted(place, secret):
    for text in (place, f"Before.\n{place}\nAfter."):
        cleaned = redact(text.replace("§", secret))
        assert cleaned == text.replace("§", REDACTED)
        assert redact(cleaned) == cleaned


@pytest.mark.parametrize("secret", ["letmeinnow", "Tr0ub4dor-3", generated(0)])
def test_any_password_is_removed(secret):
    for place in PASSWORD_PLACES:
        assert_redacted(place, secret)


def test_generated_tokens_are_removed():
    for place in TOKEN_PLACES:
        for secret in (HEX * 2, *(generated(f"{place}{seed}") for seed in range(5))):
            assert_redacted(place, secret)


@pytest.mark.parametrize("place", COOKIE_PLACES)
def test_a_cookie_is_removed_from_any_export(place):
    for secret in (HEX * 2, generated(place).lower(), f"s%3A{generated(place)}.{HEX}"):
        assert_redacted(place, secret)


@pytest.mark.parametrize("place", ENV_PLACES)
def test_an_env_password_may_have_any_symbol_anywhere(place):
    for symbol in string.punctuation + "é":
        for secret in (symbol + TAIL[:12], TAIL[:5] + symbol + TAIL[5:12], TAIL[:12] + symbol):
            if symbol not in place + "\\" and secret[0] != "$":
                assert_redacted(place, secret)


def test_random_env_passwords_are_removed_whole():
    chance, alphabet = random.Random(3), string.ascii_letters + string.digits + string.punctuation
    passwords = ["".join(chance.choices(alphabet, k=chance.randint(10, 30))) for _ in range(1000)]
    left = {redact(f"DB_PASSWORD={password}").removeprefix("DB_PASSWORD=").strip("'\"") for password in passwords}
    assert left == {REDACTED}


@pytest.mark.parametrize("place", DOCUMENT_PLACES)
def test_the_id_of_a_document_is_kept(place):
    for document in (TAIL * 2, f"1{TAIL}{TAIL}abc", f"1x-Y_{TAIL}{TAIL}", TAIL + TAIL[:13]):
        text = place.replace("§", document)
        assert redact(text) == text
        assert REDACTED in redact(text, keep_ids=False)


@pytest.mark.parametrize("place", CREDENTIAL_PLACES)
def test_a_random_string_that_may_grant_access_is_removed(place):
    assert_redacted(place, TAIL + TAIL + "a")


@pytest.mark.parametrize(
    ("place", "secret"),
    [
        ("postgres://app:§@db/x", "s3cr@t"),
        ("postgres://app:§@db/x", "ab/cd#12"),
        ('{"password": "§"}', 'correct \\"horse\\" staple'),
        ("Server=db;Pwd=§;Encrypt=yes", "two words"),
        ("Server=db;Pwd=§;Encrypt=yes", "{a;b c}"),
        ("DB_PASSWORD=§", "p&ss;w0rd!"),
        ("DB_PASSWORD=§", "ab1" * 200),
        *(("DB_PASSWORD=§", secret) for secret in ("(letmein", "@dmin", "*letmein", "$ecret9", "pass(word!", "a#b'c")),
        ("APP_ENV=prod\nDB_PASSWORD=§\nDEBUG=0", "correct horse battery"),
        ("HOST=db\nPGPASSWORD=§ psql -h $HOST", "letmein"),
        ('APP_SECRET="§"\nDEBUG=0', "first line\nsecond line"),
        ("AUTH_SALT='§'", "x9 y|+Q<2 ~k%L;{7"),
        ("SECRET_KEY=§", "django-insecure-#k(2x&9=w)!q^z"),
        ("docker run -e DB_PASSWORD=§ app", "<k'9$Lm{2q"),
        ('["DB_PASSWORD=§", "A=1"]', "$9k,L=m]2q"),
        ('"A=1\\nDB_PASSWORD=§\\nB=2"', "*9k`Lm]2q"),
        *((place, "(hunter2") for place in ("mysql -p'§'", "postgres://app:§@db/x", '{"password": "§"}')),
        ("DATABASE_URL=postgres://app:§@db:5432/x", "k'9/L@m<2q"),
        ("STRIPE_KEY=§", "XwJ1)y79k8Gi"),
        ("\ufeffDB_PASSWORD=§\r\nDEBUG=0\r\n", "(letmein"),
        ('{"name": "Cookie", "value": "§"}', f"theme=dark; a={HEX}"),
        ("db.password=§", "[k'9$Lm{2q"),
        ("  password: §", "{k'9$Lm<2q"),
        ("db.example.com:5432:shop:app:§", "letmein"),
        ("my password is `§`", "hunter2"),
        ("export AWS_SECRET_ACCESS_KEY=§", "abc/def+ghi"),
        ("api_key: §", "0123456789abcdef"),
        ("the token is §", "0123456789abcdef0123"),
        ("secret: |\n  §\nnext: 1", f"{TAIL}\n  {TAIL}"),
        *(("use (§).", prefix + TAIL) for prefix in ("sk-ant-api03-", "ghp_", "glrt-", "hvs.", "gsk_", "lin_api_")),
        ("§", "SG." + TAIL + "." + TAIL),
        ("§", "dapi" + HEX * 2),
        ("§", "123456789:" + "AA" + TAIL + "-" + TAIL),
        ("§", "AKIA" + "ABCDEFGH12345678"),
        ("§", "xoxb-" + "1234-5678-abcdefgh"),
        ("§", "eyJhbGciOiJI." + "eyJzdWIiOiIx.abc-def"),
        ("§", TAIL + TAIL),
        ("§", TAIL[:13] + "/" + TAIL + "/aBcDe"),
    ],
)
def test_awkward_values_and_known_shapes_are_removed_whole(place, secret):
    assert_redacted(place, secret)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\n    ", "\\n", " ", "\n> "])
@pytest.mark.parametrize("kind", [("", ""), ("OPENSSH ", ""), ("PGP ", " BLOCK")])
def test_a_private_key_costs_only_its_own_lines(kind, line_end):
    lines = [BEGIN % kind, KEY_LINE, KEY_LINE]
    assert_redacted("§", line_end.join([*lines, "abc", END % kind]))
    assert_redacted("§", line_end.join([*lines, "Qx8="]))
    assert_redacted(f"§\nAsk for the rest, up to {END % kind}", line_end.join(lines))


def test_an_encrypted_key_is_removed_with_its_headers_and_a_header_in_prose_is_kept():
    begin, end = BEGIN % ("RSA ", ""), END % ("RSA ", "")
    assert_redacted("§", f"{begin}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES,{HEX}\n\n{KEY_LINE}\n{end}")
    prose = f"The file starts with {begin} and its last line must be {end}."
    assert redact(prose) == prose


@pytest.mark.parametrize("variable", KEY_VARIABLES)
def test_the_users_own_key_is_removed_whatever_its_shape(variable, monkeypatch):
    monkeypatch.setenv(variable, "plain words ")
    assert redact("try plain words now") == f"try {REDACTED} now"


def test_ordinary_text_is_kept():
    assert list(map(redact, HARMLESS)) == HARMLESS


def test_redaction_is_idempotent_and_keeps_the_next_paragraph():
    chance = random.Random(1)
    pieces = [*PASSWORD_PLACES, *TOKEN_PLACES, *COOKIE_PLACES, *ENV_PLACES, *HARMLESS, BEGIN % ("", ""), KEY_LINE]
    for _ in range(400):
        chosen = (piece.replace("§", chance.choice([TAIL, "letmein"])) for piece in chance.sample(pieces, 4))
        cut = (piece[chance.randrange(9) : chance.randrange(9, 90)] for piece in chosen)
        text = "".join(piece + chance.choice(' \n"=:') for piece in cut)
        cleaned = redact(text + "\n\nThe last words stay.")
        assert redact(cleaned) == cleaned
        assert cleaned.endswith("\n\nThe last words stay.")


SLOW_UNITS = """password |token:|key=|://a:@|eyJ|secret='|a1B|sk-|mysql -u |curl -u |cookie: a=|cookie=|authorization:\
|<password>|bearer |a:@tcp(|echo --stdin |pwd=$a.|-password| |key-|hooks.slack.com/services/|sshpass -p\
|PASSWORD="a\n| PASSWORD=$(|TRUE\t/\t|\taaaaaaaa|domain: value:'|cookies={'a':'|cookie: a=;\
|/d/a1B2c3D4e5F6g7H8i9J0a1B2c3D4e5F6"""


@pytest.mark.parametrize("unit", [*SLOW_UNITS.split("|"), BEGIN % ("", ""), BEGIN % ("", "") + "\nComment: "])
def test_time_grows_linearly(unit):
    assert_linear(redact, lambda length: "password: " + unit * (length // len(unit)))


def test_only_the_rules_whose_keywords_are_in_the_text_are_compiled(monkeypatch):
    patterns, finditer = [], re.finditer
    monkeypatch.setattr(re, "finditer", lambda pattern, *args: patterns.append(pattern) or finditer(pattern, *args))
    redact("Why does mysql refuse the connection?")
    assert any("mysqldump" in pattern for pattern in patterns)
    assert len(patterns) < len(RULES) / 5


def test_a_rule_that_ignores_case_has_lower_case_keywords():
    keywords = [keyword for rule in RULES if rule.flags & re.IGNORECASE for keyword in rule.keywords]
    assert keywords == [keyword.lower() for keyword in keywords]
