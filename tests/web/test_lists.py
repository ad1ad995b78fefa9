"""Runs, templates and spend."""

import json
import re
import sqlite3
import subprocess
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.support.browser import MARKUP, PHONE
from tests.support.cli import wait_until
from tests.web.site import Site

GATED = "steps: [{id: ask, bodyKey: human.gate, prompt: 'Go on?'}]"
DEPLOY = f"""
description: '{MARKUP}'
triggers:
  - manual
  - {{schedule: "0 7 1 1 *", timezone: Asia/Tokyo}}
  - webhook: {{}}
    match: {{eventAction: [push], payload.ref: ["it's $HOME"]}}
    inputs: {{build: "{{{{payload.build.number}}}}"}}
inputs: [{{key: build, type: number, required: true}}]
steps: [{{id: ship, set: 1}}]
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site"), dailyBudgetUsd=0.025) as site:
        yield site


def rows_of(page, table):
    return page.get_by_role("table", name=table).locator("tbody").get_by_role("row")


def copy_into_the_past(site, run_id, count):
    """As runs of the template "old", one for each hour from the start of 2021."""
    with closing(sqlite3.connect(site.cli.folder / ".stepwell/stepwell.db")) as database, database:
        database.row_factory = sqlite3.Row
        run = dict(database.execute("SELECT * FROM runs WHERE id = ?", [run_id]).fetchone())
        copies = []
        for number in range(count):
            name, time = f"{number:08}0000", 1_609_459_200_000 + number * 3_600_000
            own = {"position": None, "id": name, "root_id": name, "created_at": time, "finished_at": time + 1500}
            copies.append([*(run | own | {"template_id": "old"}).values()])
        database.executemany(f"INSERT INTO runs VALUES ({', '.join('?' * len(run))})", copies)


def test_the_list_is_live_filters_and_catches_up_after_a_restart(site, visit):
    site.call("POST", "/prune", {"keep": 0})
    seen = visit(site.server)
    page = seen.page
    expect(page.get_by_text("No runs yet")).to_be_visible()
    expect(page.get_by_role("link", name="Build a template")).to_have_attribute("href", "/editor")
    seen.audit()

    rows = rows_of(page, "Runs")
    fine = site.run("fine", "steps: [{id: a, set: 1}]")
    expect(rows).to_have_text([re.compile(rf"Completed.*fine {fine[:8]}.*Manual")])
    failed = site.run("broken", "steps: [{id: a, script: 'echo {{said}} >&2; false'}]", until="failed", said=MARKUP)
    expect(rows.first).to_contain_text(MARKUP)
    gated = site.run("gated", GATED, until="suspended")
    expect(rows.first).to_contain_text("ask asks: ")
    seen.audit()

    page.get_by_role("button", name="Failed").click()
    expect(rows).to_have_count(1)
    page.get_by_role("button", name="Suspended").click()
    expect(rows).to_contain_text([gated[:8], failed[:8]])
    site.call("POST", f"/runs/{gated}/approve", {"step": "ask"})
    expect(rows).to_have_count(1)
    page.get_by_label("Template", exact=True).select_option("fine")
    expect(page.get_by_text("No run matches")).to_be_visible()
    assert page.url.endswith("/runs?status=suspended&status=failed&template=fine")

    copy_into_the_past(site, fine, 130)
    page.goto("/runs?template=old")
    expect(rows).to_have_count(50)
    page.get_by_role("button", name="Show more").click()
    expect(rows).to_have_count(100)
    seen.expect_error("net::ERR_")
    site.server.kill()
    expect(page.get_by_text("The server is not answering")).to_be_visible()
    missed = site.cli("run", "--json", site.cli.write("old.yaml", "steps: [{id: a, set: 1}]")).json["id"]
    site.start_again()
    expect(rows.first).to_contain_text(missed[:8])
    ids = [missed[:8], *(f"{number:08}" for number in reversed(range(130)))]
    expect(rows.get_by_role("link")).to_have_text([f"old {each}" for each in ids])

    page.get_by_label("Started").select_option("Last hour")
    expect(rows).to_have_count(1)
    page.get_by_label("Started").select_option("Custom range")
    page.get_by_label("From").fill("2021-01-01T02:00")
    page.get_by_label("To", exact=True).fill("2021-01-01T03:00")
    expect(rows.get_by_role("link")).to_have_text(["old 00000003", "old 00000002"])
    page.set_viewport_size(PHONE)
    seen.audit()
    rows.first.get_by_role("link").click()
    expect(page).to_have_url(re.compile("/runs/000000030000$"))


def test_a_template_is_found_warned_of_mended_and_fired(site, visit):
    site.apply("deploy", DEPLOY)
    seen = visit(site.server, "/templates")
    page = seen.page
    rows = rows_of(page, "Templates")
    warned = rows.filter(has_text="It is off, but")
    expect(rows.first).to_contain_text(MARKUP)
    expect(rows.filter(has_text="ticket_to_pr")).to_contain_text("Its events start nothing while it is off.")
    expect(warned).to_have_count(0)

    # A built-in that is as it was seeded is warned of only once it has lost an event.
    site.call("POST", "/events", {"eventType": "TicketAssigned", "payload": {"ticket_id": "7"}})
    wait_until(lambda: site.call("GET", "/firings", template="ticket_to_pr")["items"])
    page.get_by_role("switch", name="Template deploy").click()
    expect(warned).to_contain_text(["its Schedule and Webhook triggers are on", "its TicketAssigned trigger is on"])
    seen.audit()
    page.get_by_role("searchbox").press_sequentially("BOLD webh")
    expect(rows).to_have_count(1)
    page.get_by_role("link", name="deploy").click()

    warning = page.get_by_role("status").filter(has_text="This template is off, but")
    expect(warning).to_be_visible()
    expect(page.get_by_role("link", name="Launch").last).to_have_attribute("href", "/launch")
    slots = page.get_by_role("list", name="Next fire times").get_by_role("listitem")
    expect(slots).to_have_text([re.compile(r"Jan 1, \d{4}, 07:00")] * 3)
    expect(page.get_by_role("tabpanel", name="Graph")).to_contain_text("ship")
    (token,) = [each["token"] for each in site.call("GET", "/triggers", template="deploy")["items"] if "token" in each]
    assert token not in page.content()

    def send_the_example():
        example = page.get_by_role("group", name="Example").locator("pre").inner_text()
        sent = subprocess.run(["sh", "-c", example], env=site.cli.environment, capture_output=True, check=True)
        return json.loads(sent.stdout)["outcome"]

    page.get_by_role("button", name="Show the URL").click()
    url = page.get_by_role("group", name="URL").locator("pre")
    expect(url).to_have_text(f"{site.server.url}/webhooks/{token}")
    seen.audit()
    page.get_by_role("button", name="Rotate the token").click()
    page.get_by_role("button", name="Rotate", exact=True).click()
    expect(url).not_to_contain_text(token)
    assert (site.server.deliver(token).status_code, send_the_example()) == (404, "template disabled")
    page.get_by_role("button", name="Close", exact=True).click()

    page.get_by_role("tab", name="Firing log").click()
    firings = rows_of(page, "Firings")
    expect(firings).to_contain_text(["Template disabled"])
    seen.audit()
    page.get_by_role("button", name="Switch the template on").click()
    expect(warning).to_be_hidden()
    expect(page.get_by_role("link", name="Launch").last).to_have_attribute("href", "/launch?template=deploy")
    firings.get_by_role("button", name="Replay").click()
    page.get_by_role("dialog").get_by_role("button", name="Replay").click()
    expect(firings).to_contain_text(["Started", "Template disabled"])
    page.get_by_label("Outcome").select_option("Started")
    (run,) = site.call("GET", "/runs", template="deploy")["items"]
    expect(firings).to_have_count(1)
    expect(firings.get_by_role("link")).to_have_attribute("href", f"/runs/{run['id']}")

    page.get_by_role("switch", name="Schedule trigger").click()
    expect(page.get_by_text("Not while it is off")).to_be_visible()
    page.get_by_role("tab", name="Latest runs").click()
    expect(page.get_by_role("table", name="Runs")).to_contain_text(run["id"][:8])
    page.get_by_role("tab", name="Source").click()
    expect(page.get_by_role("tabpanel", name="Source")).to_contain_text(MARKUP)
    page.set_viewport_size(PHONE)
    seen.audit()

    page.goto("/templates/ticket_to_pr")
    page.get_by_role("button", name="Switch the trigger off").click()
    expect(page.get_by_role("switch", name="TicketAssigned trigger")).not_to_be_checked()
    expect(warning).to_be_hidden()


def test_spend_is_shown_by_day_template_and_agent_against_the_budget(site, visit):
    seen = visit(site.server, "/spend?range=7")
    page = seen.page
    expect(page.get_by_text("Nothing was spent in this range")).to_be_visible()
    site.run("t", f"{{id: '{MARKUP}', steps: [{{id: a, prompt: Hi}}, {{id: b, prompt: Hi, agentId: one}}]}}")
    page.reload()

    expect(page.get_by_role("group", name="Cost")).to_contain_text("$0.02")
    expect(page.get_by_role("group", name="Today")).to_contain_text("Nearly used up$0.005 left of $0.025")
    expect(rows_of(page, "Spend by template")).to_contain_text([f"{MARKUP}$0.02"])
    expect(rows_of(page, "Spend by agent")).to_contain_text(["default$0.01", "one$0.01"])
    expect(rows_of(page, "Spend by day")).to_contain_text(["$0.02", *["–––"] * 6])  # noqa: RUF001
    seen.audit()

    page.get_by_role("button", name="Tokens").click()
    bars = page.get_by_role("group", name="Chart by day").get_by_role("img")
    page.keyboard.press("Tab")
    expect(bars.last).to_be_focused()
    expect(bars.last).to_have_accessible_name(re.compile(r": \$0\.02, 200 tokens in, 40 out"))
    page.keyboard.press("ArrowLeft")
    expect(bars.nth(5)).to_be_focused()

    page.get_by_label("Range").select_option("Custom range")
    page.get_by_label("From").fill("9999-01-01")
    expect(page.get_by_text("The range ends before it begins.")).to_be_visible()
    year = int(site.call("GET", "/spend/today")["day"][:4])
    page.get_by_label("From").fill(f"{year - 1}-01-01")
    expect(rows_of(page, "Spend by month").last).to_contain_text(f"January {year - 1}")
    page.set_viewport_size(PHONE)
    seen.audit()
    rows_of(page, "Spend by template").get_by_role("link").click()
    expect(page.get_by_role("table", name="Runs").locator("tbody")).to_have_text(re.compile(r"bold.*\$0\.02$"))
