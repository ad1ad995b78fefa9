"""The web page's files and its login, without a browser."""

import re

import httpx
import pytest

from tests.server.api_support import problem_of, served
from tests.support.cli import REPOSITORY
from tests.support.server import Server


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with served(tmp_path_factory.mktemp("front")) as api:
        yield api.server.anonymous


def test_every_screen_of_the_router_is_served_under_a_strict_policy_with_a_nonce_of_its_own(browser):
    screens = re.findall(
        r'^  "?([\w/:]+)"?: \(\) => import', (REPOSITORY / "web/src/shell/router.tsx").read_text(), re.M
    )
    nonces = set()
    for path in ["", "w/site/runs", "templates/team%2Fbuild", *screens]:
        response = browser.get(f"/{path}")
        policy = response.headers["content-security-policy"]
        (nonce,) = re.findall(r"'nonce-(\S+)'", policy)
        assert f'nonce="{nonce}"' in response.text
        assert ("default-src 'none'; script-src 'self';" in policy, "unsafe" in policy) == (True, False)
        assert response.headers["cache-control"] == "no-store"
        nonces.add(nonce)
    assert len(nonces) == len(screens) + 3 > 10


def test_assets_are_compressed_and_kept_and_nothing_beside_them_is_served(browser):
    response = browser.get(re.search(r'src="(/assets/[^"]+\.js)"', browser.get("/").text)[1])
    assert (response.status_code, response.headers["content-encoding"]) == (200, "gzip")
    assert "javascript" in response.headers["content-type"]
    assert "immutable" in response.headers["cache-control"]
    for path in ("/assets/none.js", "/assets/", "/assets/%2E%2E/index.html", "/assets/%2E%2E/%2E%2E/front.py", "/run"):
        assert problem_of(browser.get(path))["status"] == 404, path
    assert problem_of(browser.get("/assets/%00"))["status"] == 400
    assert problem_of(browser.post("/runs"))["status"] == 405


def test_a_token_logs_a_browser_in_to_its_own_workspace_and_a_second_adds_to_that(cli):
    folders = [cli.write(f"{name}/stepwell.yaml", "{}").parent for name in ("alpha", "beta")]
    server = Server(cli, *(part for folder in folders for part in ("--workspace", folder)))
    alpha, beta = (cli.read(each["tokenFile"]).strip() for each in server.announced["workspaces"])
    server.close()
    with httpx.Client(base_url=server.url, trust_env=False) as browser:

        def opened_after(token, **headers):
            status = browser.post("/login", headers={"Authorization": f"Bearer {token}", **headers}).status_code
            return status, [each["name"] for each in browser.get("/api/v1/workspaces").json().get("items", [])]

        assert opened_after("wrong") == (401, [])
        assert opened_after(beta, Origin="https://other.example") == (403, [])
        assert opened_after(beta) == (204, ["beta"])
        assert beta not in str(dict(browser.cookies))
        assert opened_after(alpha) == (204, ["alpha", "beta"])
