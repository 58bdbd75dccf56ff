import http.client

import httpx
import pytest

from earmark import voice
from earmark.web import routes


@pytest.fixture
def client(address):
    with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
        client.work = f"/tab/{client.post('/tab').json()}"
        yield client


@pytest.mark.parametrize(
    "headers", [{"Host": "other.example"}, {"Origin": "http://other.example"}, {"Origin": "null"}]
)
def test_other_hosts_and_origins_are_rejected(client, address, headers):
    assert address.startswith("http://127.0.0.1:")
    assert client.get("/").status_code == 200
    assert client.get("/", headers=headers).status_code == 403
    assert client.post("/tab", headers=headers).status_code == 403


def test_no_path_that_a_request_names_is_read_or_written(client, tmp_path):
    existing = str(voice.sample_paths()[0])
    for action in ("examine", "library", "catalog"):
        assert "not been uploaded" in client.post(f"{client.work}/{action}", json=existing).text
    for name in (existing, str(tmp_path / "planted")):
        file = client.post(f"{client.work}/upload", params={"name": name}, content=b"text").json()
        assert "this is text" in client.post(f"{client.work}/examine", json=file).json()["html"]
    assert not list(tmp_path.iterdir())
    assert client.get("/%2e%2e/routes.py").status_code == 404


def test_an_oversized_upload_is_refused_before_it_is_sent(client):
    connection = http.client.HTTPConnection(client.base_url.host, client.base_url.port)
    headers = {"Content-Length": str(routes.LARGEST_UPLOAD_BYTES + 1)}
    connection.request("POST", f"{client.work}/upload", headers=headers)
    assert connection.getresponse().status == 413
    connection.close()


def test_a_workspace_is_private_and_can_be_closed(client):
    file = client.post(f"{client.work}/upload?name=a.flac", content=b"text").json()
    other = f"/tab/{client.post('/tab').json()}"
    assert client.post(f"{other}/examine", json=file).status_code == 400
    assert client.post(f"{client.work}/examine", content=b"{").status_code == 400
    client.delete(client.work)
    assert client.get(f"{client.work}/report").status_code == 404
