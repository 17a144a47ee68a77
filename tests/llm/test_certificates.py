import shutil
import ssl
import subprocess

import pytest

from memory.llm.http import Endpoint, http_model
from memory.llm.model import ModelError, Request
from tests.support.mock_api import MockApi

pytestmark = pytest.mark.skipif(not shutil.which("openssl"), reason="needs the openssl program")
EXTRA = "NODE_EXTRA_CA_CERTS"


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificates")
    for name, address in (("server", "127.0.0.1"), ("other", "127.0.0.2")):
        command = f"openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN={name} -keyout {name}.key"
        options = f"-out {name}.pem -addext subjectAltName=IP:{address}"
        subprocess.run([*command.split(), *options.split()], cwd=folder, check=True, capture_output=True)
    return folder


def ask(certificates, serving="server"):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificates / f"{serving}.pem", certificates / f"{serving}.key")
    api = MockApi()
    api.server.socket = context.wrap_socket(api.server.socket, server_side=True)
    api.answer("hello")
    with api:
        return http_model(Endpoint("m", api.url.replace("http:", "https:")), 20)(Request("s", "u", 5)).text


def test_an_unknown_certificate_is_refused_with_advice(certificates, monkeypatch):
    monkeypatch.setenv("NODE_TLS_REJECT_UNAUTHORIZED", "0")
    with pytest.raises(ModelError, match=f"cannot be verified.*{EXTRA}"):
        ask(certificates)


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_every_certificate_in_the_file_is_trusted(certificates, monkeypatch, tmp_path, encoding, line_end):
    bundle = "# Zürich office\n".join((certificates / name).read_text() for name in ("other.pem", "server.pem"))
    (tmp_path / "our ca.pem").write_bytes(bundle.replace("\n", line_end).encode(encoding))
    monkeypatch.setenv(EXTRA, str(tmp_path / "our ca.pem"))
    assert ask(certificates) == "hello"


@pytest.mark.parametrize("name", ["other.pem", "missing.pem", "server.key", "."])
def test_the_systems_certificates_count_whatever_the_file_is(certificates, monkeypatch, name):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificates / "server.pem"))
    monkeypatch.setenv(EXTRA, str(certificates / name))
    assert ask(certificates) == "hello"


@pytest.mark.parametrize("name", ["other.pem", "missing.pem", "server.key"])
def test_a_file_without_the_certificate_skips_no_check(certificates, monkeypatch, name):
    monkeypatch.setenv(EXTRA, str(certificates / name))
    with pytest.raises(ModelError, match="cannot be verified"):
        ask(certificates)


def test_a_trusted_certificate_for_another_host_is_refused(certificates, monkeypatch):
    monkeypatch.setenv(EXTRA, str(certificates / "other.pem"))
    with pytest.raises(ModelError, match="cannot be verified"):
        ask(certificates, serving="other")
