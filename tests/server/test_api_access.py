import asyncio
import json
import re
import socket

import httpx
import pytest

from stepwell.core.limits import REQUEST_BYTES
from stepwell.server import bodies
from tests.server.api_support import problem_of, served

JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with served(tmp_path_factory.mktemp("api"), "publicUrl: https://pipelines.example") as api:
        yield api


def status_of_head(api, *lines):
    """Sends a request's head and none of its body."""
    with socket.create_connection(("127.0.0.1", api.server.port)) as connection, connection.makefile("rb") as answer:
        connection.sendall("\r\n".join([*lines, "Host: localhost", "", ""]).encode())
        return int(answer.readline().split()[1])


def test_each_api_route_refuses_a_missing_and_a_wrong_token(api):
    paths = api.get("/openapi.json")["paths"]
    operations = [(method, path, paths[path][method]) for path in paths for method in paths[path]]
    open_paths = {path for _, path, operation in operations if not operation["security"]}
    assert open_paths == {"/healthz", "/webhooks/{token}", "/webhooks/github"}
    assert len({operation["operationId"] for *_, operation in operations}) == len(operations) > 50
    token = api.server.token
    wrong = [{"Authorization": each} for each in ("Bearer", "Bearer x", f"Bearer {token}x", f"Basic {token}")]
    for method, path, operation in [*operations, ("get", "/api/v1/nothing", {"security": True})]:
        for headers in [{}, *wrong, {"Cookie": f"stepwell_{api.server.port}={token}"}] if operation["security"] else []:
            response = api.server.anonymous.request(method, re.sub(r"\{\w+\}", "1", path), headers=headers)
            assert (problem_of(response)["status"], response.headers["www-authenticate"]) == (401, "Bearer"), path


def test_the_token_and_the_size_are_checked_before_the_body_is_read(api):
    request, token = "POST /api/v1/runs HTTP/1.1", f"Authorization: Bearer {api.server.token}"
    assert status_of_head(api, request, "Content-Length: 100") == 401
    assert status_of_head(api, request, token, f"Content-Length: {REQUEST_BYTES + 1}") == 413


def test_a_body_of_no_stated_length_is_bounded_too(api):
    response = api.client.post("/api/v1/validate", content=(b" " * 2**20 for _ in range(26)), headers=JSON)
    assert problem_of(response)["status"] == 413


@pytest.mark.anyio
@pytest.mark.parametrize("limit", ["STALL_SECONDS", "WHOLE_SECONDS"])
async def test_a_slow_body_is_refused(monkeypatch, limit):
    monkeypatch.setattr(bodies, limit, 0.01)
    with pytest.raises(bodies.RefusedRequestError) as refusal:
        await bodies.read_body({"headers": []}, asyncio.Event().wait)
    assert refusal.value.status == 408


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9"}, 200),
        ({"Host": "[::1]:9"}, 200),
        ({"Host": "192.0.2.7"}, 200),
        ({"Host": "Pipelines.example"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "localhost.other.example"}, 403),
        ({"Host": "127.0.0.1.other.example"}, 403),
        ({"Host": "[:"}, 403),
        ({"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),
        ({"Host": "localhost:9", "Origin": "http://localhost:10"}, 403),
        ({"Origin": "https://pipelines.example"}, 200),
        ({"Origin": "http://pipelines.example"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_foreign_hosts_and_origins_are_refused(api, headers, status):
    response = api.client.get("/api/v1/runs", headers=headers)
    assert response.status_code == status
    assert (response.headers["x-content-type-options"], response.headers["cache-control"]) == ("nosniff", "no-store")
    assert "access-control-allow-origin" not in response.headers
    assert api.server.anonymous.get("/", headers=headers).status_code == status
    assert api.server.anonymous.get("/healthz", headers=headers).json() == {"status": "ok"}


def test_the_link_logs_in_once(api):
    with httpx.Client(base_url=api.server.url, trust_env=False) as browser:
        assert problem_of(browser.get("/login?code=é"))["status"] == 403
        response = browser.get(api.server.login_url, headers={"Host": "pipelines.example"})
        assert (response.status_code, response.headers["location"]) == (303, "/")
        cookie, *attributes = response.headers["set-cookie"].split("; ")
        assert sorted(attributes) == ["HttpOnly", "Path=/", "SameSite=strict", "Secure"]
        name, value = cookie.split("=")
        assert name == f"stepwell_{api.server.port}"
        assert browser.get("/api/v1/runs", headers={"Cookie": cookie}).status_code == 200
        assert browser.get("/api/v1/runs", headers={"Authorization": f"Bearer {value}"}).status_code == 401
        assert browser.post("/api/v1/backup", headers={"Cookie": cookie, "Origin": "null"}).status_code == 403
        assert browser.get(api.server.login_url).status_code == 403


@pytest.mark.parametrize(
    ("payload", "status"),
    [
        (b"NaN", 400),
        (b"1e999", 422),
        (b'"\\ud800"', 400),
        (b'"\xff"', 400),
        (b"9" * 5000, 400),
        (b"[" * 150 + b"]" * 150, 422),
        (b"[" * 100_000, 400),
        (b'"\\u0000"', 201),
        (b"9" * 100, 201),
    ],
    ids=lambda value: str(value)[:12],
)
def test_odd_json_is_refused_or_kept_exactly(api, payload, status):
    body = b'{"eventType": "RepoAdded", "payload": {"x": %s}}' % payload
    response = api.client.post("/api/v1/events", content=body, headers=JSON)
    assert response.status_code == status
    if status == 201:
        assert api.get("/events")["items"][0]["payload"]["x"] == json.loads(payload)
    else:
        problem_of(response)


@pytest.mark.parametrize(
    ("request_line", "status"),
    [
        ("GET /docs", 404),
        ("GET /api/v1/nothing", 404),
        ("DELETE /api/v1/runs", 405),
        ("GET /api/v1/runs/a%00", 400),
        ("GET /api/v1/runs?template=%ED%A0%80", 400),
        ("GET /api/v1/runs?limit=0", 422),
        ("GET /api/v1/runs?status=skipped", 422),
        ("GET /api/v1/runs?cursor=é", 422),
        ("GET /api/v1/firings?cursor=AAAA", 422),
        (f"POST /api/v1/firings/{10**30}/replay", 422),
        ("POST /api/v1/runs", 422),
    ],
)
def test_every_error_is_problem_details(api, request_line, status):
    assert problem_of(api.client.request(*request_line.split()))["status"] == status


@pytest.mark.parametrize(("query", "meant"), [("templateId=t", "template"), ("workspce=b", "workspace")])
def test_a_misspelt_parameter_is_refused(api, query, meant):
    problem = problem_of(api.client.get(f"/api/v1/runs?{query}"))
    assert (problem["status"], problem["detail"].endswith(f'Did you mean "{meant}"?')) == (422, True)


def test_a_body_must_say_that_it_is_json(api):
    assert problem_of(api.client.post("/api/v1/prune", data={"keep": 0}))["status"] == 415


@pytest.mark.own_database
def test_workspaces_cannot_see_each_other(cli, serve):
    folders = [cli.write(f"{name}/stepwell.yaml", "{}").parent for name in ("alpha", "beta")]
    server = serve(*(part for folder in folders for part in ("--workspace", folder)))
    alpha = server.client
    as_beta = {"Authorization": "Bearer " + cli.read(server.announced["workspaces"][1]["tokenFile"]).strip()}
    start = {"template": {"source": "steps: [{id: a, script: 'true'}]"}}
    run_id = alpha.post("/api/v1/runs", json=start, headers=as_beta).json()["id"]

    assert alpha.get("/api/v1/workspaces").json() == {"items": [{"name": "alpha"}]}
    assert alpha.get("/api/v1/workspaces", headers=as_beta).json() == {"items": [{"name": "beta"}]}
    assert alpha.get("/api/v1/runs").json() == {"items": [], "nextCursor": None}
    assert alpha.get(f"/api/v1/runs/{run_id}").status_code == 404
    hidden, absent = (alpha.get("/api/v1/metrics", params={"workspace": name}) for name in ("beta", "zeta"))
    assert (hidden.status_code, hidden.text.replace("beta", "zeta")) == (404, absent.text)
    assert set(re.findall(r"^stepwell_runs\{.* (.*)", alpha.get("/api/v1/metrics").text, re.M)) == {"0.0"}

    browser = server.anonymous
    assert "Secure" not in browser.get(server.login_url).headers["set-cookie"]
    assert browser.get("/api/v1/workspaces").json() == {"items": [{"name": "alpha"}, {"name": "beta"}]}
    assert browser.get(f"/api/v1/runs/{run_id}").status_code == 404
    assert browser.get(f"/api/v1/runs/{run_id}?workspace=beta").status_code == 200
