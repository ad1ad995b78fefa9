import json
import re

from playwright.sync_api import expect

from tests.server.api_support import until_file
from tests.support.browser import MARKUP, PHONE
from tests.web.desk import press


def notices(page):
    return page.get_by_role("region", name="Notices")


def expect_status(page, status):
    expect(page.get_by_role("heading", level=1).locator("..")).to_contain_text(status)


def test_a_failure_is_explained_retried_and_forked(site, visit):
    text = """
        inputs: [{key: why}]
        steps:
          - {id: first, set: kept}
          - {id: pay, after: first, script: "echo paid >> payments; echo {{why}}", extras: {idempotent: false}}
          - id: checks
            after: pay
            steps: [{id: lint, script: "test -e mended || { echo {{why}} >&2; exit 1; }"}]
    """
    site.apply("shop", text)
    run_id = site.run("shop", until="failed", why=MARKUP)
    guest = visit(site.server, "/launch")
    page, asked = guest.page, []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(f"/runs/{run_id}")
    expect(notices(page)).to_contain_text("checks/lint failed")
    expect(notices(page).get_by_role("group", name="Error")).to_contain_text(MARKUP)
    press(notices(page), "Show log")
    expect(page.get_by_role("complementary").get_by_role("tabpanel", name="Log")).to_contain_text(MARKUP)
    page.get_by_role("separator", name="Width").press("ArrowLeft")
    expect(page.get_by_role("separator", name="Width")).to_have_attribute("aria-valuenow", "48")
    guest.audit()
    assert not any(url.endswith((run_id, "/detail")) for url in asked if "/api/" in url)
    press(page, "Close the step")
    expect(notices(page).get_by_role("button", name="Show log")).to_be_focused()

    site.cli.write("mended", "")
    press(notices(page), "Retry")
    expect_status(page, "Completed")
    page.get_by_role("tab", name="State").click()
    expect(page.get_by_role("group", name="State", exact=True)).to_contain_text("kept")

    site.apply("shop", text.replace("test -e", "test -f"))
    press(page, "Fork")
    dialog = page.get_by_role("dialog")
    start, again = dialog.get_by_role("button", name="Start the fork"), dialog.get_by_role("list", name="Runs again")
    expect(start).to_be_disabled()
    dialog.get_by_label("Template").select_option("As it is now (v2)")
    expect(again).to_contain_text("checks/lint")
    expect(dialog.get_by_role("list", name="Kept").get_by_role("listitem")).to_have_text(["first", "pay"])
    dialog.get_by_label("why").fill("other")
    expect(again).to_contain_text('pay it reads "why"')
    expect(start).to_be_disabled()
    dialog.get_by_label("Repeat it all the same").check()
    guest.audit()
    start.click()
    expect(page.get_by_role("link", name=f"run {run_id[:8]}")).to_have_attribute("href", f"/runs/{run_id}")
    expect_status(page, "Completed")
    expect(page.get_by_role("link", name="shop v2")).to_be_visible()
    assert site.call("GET", "/runs/last")["state"]["pay"] == "other"
    assert (site.cli.folder / "payments").read_text() == "paid\npaid\n"
    page.get_by_role("link", name=f"run {run_id[:8]}").click()
    page.get_by_role("link", name="shop v1").click()
    expect(page.get_by_text("used version 1. This is version 2")).to_be_visible()


def test_each_wait_is_ended_where_it_is_told(site, visit):
    site.apply(
        "waits",
        f"""
        budgetUsd: 0.01
        concurrency: {{limit: 1}}
        steps:
          - {{id: release, steps: [{{id: ok, bodyKey: human.gate, prompt: {json.dumps(MARKUP)}}}]}}
          - {{id: draft, after: release, prompt: One}}
          - {{id: polish, after: draft, prompt: Two}}
          - {{id: merged, after: polish, wait: {{event: PrMerged, match: {{pr_number: 7}}}}}}
          - {{id: settle, after: merged, wait: 10m}}
        """,
    )
    first = site.run("waits", until="suspended")
    guest = visit(site.server, f"/runs/{site.start('waits')}")
    page = guest.page
    expect(notices(page)).to_contain_text("The run is queued")
    notices(page).get_by_role("link").click()
    expect(page).to_have_url(re.compile(first))
    expect(notices(page)).to_contain_text(MARKUP)
    expect(notices(page)).not_to_contain_text("stepwell")
    press(notices(page), "Approve")

    expect(notices(page)).to_contain_text("budget is spent: $0.01 of $0.01")
    total = page.get_by_label("New total")
    total.fill("0.01")
    total.press("Enter")
    expect(total).to_have_accessible_description(re.compile("Give more than"))
    page.set_viewport_size(PHONE)
    guest.audit()
    total.fill("1")
    total.press("Enter")

    press(notices(page), "Send it by hand")
    press(page.get_by_role("dialog"), "Publish")
    expect(notices(page)).to_contain_text("settle waits until")
    press(page, "Cancel the run")
    press(page.get_by_role("dialog"), "Cancel the run")
    expect(notices(page)).to_contain_text("The run was cancelled")


def test_an_answered_gate_keeps_its_place_while_another_waits(site, visit):
    gates = [{"id": name, "bodyKey": "human.gate", "prompt": "Go on?"} for name in ("one", "two")]
    run_id = site.run("pair", json.dumps({"steps": gates}), until="suspended")
    page = visit(site.server, f"/runs/{run_id}").page
    approve = notices(page).get_by_role("button", name="Approve")
    expect(approve).to_have_count(2)
    place = approve.last.bounding_box()
    site.call("POST", f"/runs/{run_id}/approve", {"step": "one", "by": "ops"})
    expect(notices(page)).to_contain_text("ops")
    assert approve.bounding_box() == place
    approve.click()
    expect_status(page, "Completed")
    expect(page.get_by_text("Go on?")).to_have_count(0)


def test_a_plan_waits_for_its_other_task(site, visit):
    tasks = [{"id": name, "title": name, "role": "reader", "instructions": "Read."} for name in ("one", "two")]
    roles = [{"id": "reader", "instructions": "Read."}]
    source = {"goal": "Read", "budgetUsd": 1, "roles": roles, "tasks": tasks}
    source["synthesis"] = {"role": "reader", "instructions": "Sum up."}
    plan = site.call("POST", "/plans", {"source": json.dumps(source)})["id"]
    run_id = site.call("POST", f"/plans/{plan}/approve", {"tasks": ["one"]})["runId"]
    page = visit(site.server, f"/runs/{run_id}").page
    expect(notices(page).get_by_role("link", name="Review the plan")).to_have_attribute("href", f"/inbox/plans/{plan}")


def test_the_page_catches_up_after_a_kill_and_asks_before_it_repeats_an_effect(site, visit):
    script = f"touch begun; {until_file('never')}"
    run_id = site.start("deploy", f"steps: [{{id: push, script: '{script}', extras: {{idempotent: false}}}}]")
    guest = visit(site.server, f"/runs/{run_id}")
    guest.expect_error("net::ERR_")
    page = guest.page
    site.cli.wait_for_file("begun")
    expect_status(page, "Running")

    site.apply("later", "steps: [{id: a, set: 1}]")
    other, late = guest.context.new_page(), guest.context.new_page()
    for each in (other, late):
        each.goto("/launch?template=later")
        expect(each.get_by_text("It takes no inputs.")).to_be_visible()

    site.server.kill()
    expect(page.get_by_role("alert")).to_contain_text("Reconnecting")
    other.get_by_role("button", name="Start the run").click()
    expect(other.get_by_text("The server does not answer")).to_be_visible()
    late.get_by_role("link", name="Spend").click()
    expect(late.get_by_text("opens once the server is back")).to_be_visible()
    site.start_again()
    expect(late.get_by_role("heading", name="Spend", exact=True)).to_be_visible()
    expect(other.get_by_text("It is back, so try again.")).to_be_visible()
    expect(notices(page)).to_contain_text("push was interrupted")
    expect_status(page, "Failed")
    expect(page.get_by_role("alert")).to_have_count(0)

    press(notices(page), "Retry")
    assert site.call("GET", f"/runs/{run_id}")["status"] == "failed"
    press(page.get_by_role("dialog"), "Retry all the same")
    expect_status(page, "Running")
    press(page, "Cancel the run")
    press(page.get_by_role("dialog"), "Cancel the run")
    expect(notices(page)).to_contain_text("push is not idempotent, so it may finish")
    press(page, "Force it to stop")
    press(page.get_by_role("dialog"), "Force it to stop")
    expect(notices(page)).to_contain_text("The run was cancelled. push was interrupted")

    site.cli.write("never", "")
    site.call("POST", f"/runs/{run_id}/retry")
    expect_status(page, "Completed")
