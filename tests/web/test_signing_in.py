from contextlib import closing

import pytest
from playwright.sync_api import Error, expect

from tests.support.browser import MARKUP
from tests.support.server import Server
from tests.web.desk import press


def test_the_printed_link_opens_the_page_once_and_the_token_opens_it_after_that(site, visit):
    first = visit(site.server, site.server.login_url, is_signed_in=False)
    expect(first.page.get_by_role("heading", name="Runs", exact=True)).to_be_visible()
    first.page.goto(site.server.login_url)
    expect(first.page.get_by_role("heading", name="Runs", exact=True)).to_be_visible()

    second = visit(site.server, site.server.login_url, is_signed_in=False)
    second.expect_error("status of 401")
    page = second.page
    expect(page.get_by_text("That link is wrong or has been used.")).to_be_visible()
    for token, refusal in [("wrong", "not the API token"), ("wröng…", "one line of ASCII")]:
        page.get_by_label("API token").fill(token)
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text(refusal)
    second.audit()
    page.get_by_label("API token").fill(f" {site.server.token} ")
    page.keyboard.press("Enter")
    expect(page.get_by_role("banner")).to_contain_text("workspace")
    second.audit()

    second.expect_error("TrustedHTML")
    with pytest.raises(Error, match="TrustedHTML"):
        page.evaluate("(text) => { document.body.innerHTML = text }", MARKUP)


def test_each_of_two_workspaces_has_addresses_of_its_own_and_the_chosen_theme_stays(cli, visit):
    template = cli.write("job.yaml", "steps: [{id: a, script: 'echo {{$run.id}} >&2'}]")
    runs, options = {}, []
    for name in ("api", "my site"):
        options += ["--workspace", cli.write(f"{name}/stepwell.yaml", "{}").parent]
        runs[name] = cli("run", template, "--json", *options[-2:]).json["id"]
    with closing(Server(cli, *options)) as server:
        page = visit(server, server.login_url, is_signed_in=False).page
        listed = page.get_by_role("table", name="Runs").get_by_role("link")
        expect(listed).to_have_text([f"job {runs['api'][:8]}"])
        press(page, "System theme")
        press(page, "Light theme")

        page.get_by_label("Workspace").select_option("my site")
        expect(listed).to_have_text([f"job {runs['my site'][:8]}"])
        listed.click()
        expect(page).to_have_url(f"/w/my%20site/runs/{runs['my site']}")
        page.reload()
        page.locator('[data-step="a"]').click()
        page.get_by_role("tab", name="Log").click()
        expect(page.get_by_role("log")).to_contain_text(runs["my site"])
        expect(page.get_by_role("link", name="Runs").first).to_have_attribute("aria-current", "page")
        expect(page.locator("html")).to_have_css("color-scheme", "dark")
