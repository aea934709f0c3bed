"""TLS and the token, on the processes of `topolink up`, set up as the docs say."""

import ssl
import subprocess

import httpx2
import pytest

import topolink
from tests.deployment.test_up import up
from tests.tools import documented, free_ports, program, wait_for
from topolink.rpc import client
from topolink.rpc.calls import ServiceError
from topolink.samples import sample
from topolink.sources import images

IMAGE = sample(height=32, width=32)
TOKEN = "open-sesame"


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    """The viewer's port, and the certificate."""
    folder, port = tmp_path_factory.mktemp("tls"), free_ports(4)
    program("openssl")
    subprocess.run(["sh", "-c", documented("deployment.md", "sh", "openssl req")], cwd=folder, check=True)
    files = {"TOPOLINK_TLS_CERT": str(folder / "cert.pem"), "TOPOLINK_TLS_KEY": str(folder / "key.pem")}
    with up(folder / "log", port, TOPOLINK_TOKEN=TOKEN, **files) as process:
        wait_for(
            lambda: "Ready. Open https" in (folder / "log").read_text() or process.poll() is not None, 180
        )
        yield port, files["TOPOLINK_TLS_CERT"]


def test_grpc_needs_both_tls_and_the_token(secured, monkeypatch):
    via = f"127.0.0.1:{secured[0] + 1}"
    with pytest.raises(ServiceError, match="cannot be reached"):
        topolink.send(IMAGE, via=via)
    monkeypatch.setenv("TOPOLINK_TLS_CA", secured[1])
    assert client.is_serving(via)
    for wrong in ("", TOKEN[:-1]):
        monkeypatch.setenv("TOPOLINK_TOKEN", wrong)
        with pytest.raises(ServiceError, match="refused the token"):
            topolink.send(IMAGE, via=via)
    monkeypatch.setenv("TOPOLINK_TOKEN", TOKEN)
    assert topolink.send(IMAGE, seed=0, via=via).psnr_db == topolink.send(IMAGE, seed=0).psnr_db


def test_the_viewer_speaks_tls_and_lends_its_token_to_nobody(secured):
    trust = ssl.create_default_context(cafile=secured[1])
    with httpx2.Client(
        base_url=f"https://127.0.0.1:{secured[0]}", verify=trust, trust_env=False, timeout=60
    ) as http:
        for route in ("/api/report", "/api/complexes/values"):
            assert http.post(route, content=b"x", auth=("", "guess")).status_code == 401
        assert http.get("/").headers["WWW-Authenticate"].startswith("Basic")
        assert http.get("/api/health").status_code == 200
        assert http.post("/api/report", content=images.encode(IMAGE), auth=("me", TOKEN)).json()["acked"]


def test_half_of_a_tls_identity_is_refused_and_not_served_in_the_clear(tmp_path):
    with up(tmp_path / "log", free_ports(4), TOPOLINK_TLS_CERT="cert.pem") as process:
        assert process.wait(60) == 1
    assert "TLS needs both" in (tmp_path / "log").read_text()
