import pytest
from playwright.sync_api import expect

from tests.builtins.reviewers import finding
from tests.support.browser import MARKUP, PHONE
from tests.support.github_contract import DESCRIPTION
from tests.web.desk import confirm, poll_now, press


def test_gates_are_answered_on_a_phone_and_nothing_moves_under_the_finger(desk, visit):
    long_prompt = "".join(f"Check {n}\n\n" for n in range(30)) + "The last line"
    taken, stopped, late, mine = (
        desk.gate(name, prompt)
        for name, prompt in [("taken", MARKUP), ("stopped", long_prompt), ("late", "Go?"), ("mine", "Merge **now**?")]
    )
    person = visit(desk.server, "/inbox", viewport=PHONE)
    page = person.page

    def card(name):
        return page.get_by_role("article", name=f"Gate ok of {name}")

    expect(page.get_by_role("link", name="Inbox")).to_contain_text("4 waiting")
    expect(card("taken")).to_contain_text(MARKUP)
    folded = card("stopped").bounding_box()["height"]
    press(card("stopped"), "Show the whole prompt")
    assert card("stopped").bounding_box()["height"] > 2 * folded
    card("mine").get_by_label("Reason").fill("half ty")
    approve = card("mine").get_by_role("button", name="Approve")
    approve.scroll_into_view_if_needed()
    place = (approve.bounding_box(), page.evaluate("scrollY"))

    desk.call("POST", f"/runs/{taken}/reject", {"step": "ok", "by": MARKUP * 3, "reason": "Not today. " * 50})
    desk.call("POST", f"/runs/{stopped}/cancel")
    newest = desk.gate("newest", "And this?")
    poll_now(page)
    expect(card("taken")).to_contain_text(f"Already rejected by {MARKUP}")
    expect(card("stopped")).to_contain_text("Nobody answered")
    expect(page.get_by_role("article").last).to_contain_text("And this?")
    assert (approve.bounding_box(), page.evaluate("scrollY")) == place
    person.audit()

    page.keyboard.type("ped")
    approve.click()
    expect(card("mine").get_by_role("status")).to_be_focused()
    assert desk.wait_for(mine, "completed")["state"]["ok"] == {
        "decision": "approved",
        "reason": "half typed",
        "by": "web",
    }

    def answer_first(route):
        desk.call("POST", f"/runs/{late}/approve", {"step": "ok", "by": "ops"})
        route.continue_()

    person.expect_error("status of 409")
    page.route(f"**/runs/{late}/reject", answer_first)
    card("late").get_by_label("Your name").fill("release team")
    press(card("late"), "Reject")
    expect(card("late")).to_contain_text("Already approved by ops")
    press(card("newest"), "Reject")
    expect(card("newest")).to_contain_text("You rejected it")
    assert desk.wait_for(newest, "completed")["state"]["ok"]["by"] == "release team"
    press(page, "Clear 5 finished")
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()


def test_a_plan_is_decided_in_parts_and_only_as_it_was_read(desk, visit):
    plan = desk.plan(MARKUP)
    person = visit(desk.server, "/inbox")
    page = person.page
    expect(page.get_by_role("article", name=f"Plan {plan}")).to_contain_text(MARKUP)
    page.get_by_role("link", name="Read the plan").click()
    press(page, "Approve all")
    source = desk.call("GET", f"/plans/{plan}/export")["source"]
    desk.call("POST", f"/plans/{plan}/revise", {"source": source.replace("Find the cause.", "Find every cause.")})
    person.expect_error("status of 409")
    confirm(page, "Approve")
    expect(page.get_by_role("alert")).to_contain_text("is at revision 2, not 1")
    confirm(page, "Cancel")
    expect(page.get_by_text("Find the cause.")).to_be_visible()
    press(page, "Read revision 2")
    expect(page.get_by_text("Find every cause.")).to_be_visible()

    press(page, "Edit")
    editor = page.get_by_label("The plan as YAML")
    source = editor.input_value()
    assert source.startswith(f"plan: {plan}\n")
    person.expect_error("status of 422")
    editor.fill(source.replace("role: reader", "role: nobody"))
    confirm(page, "Save as a new revision")
    expect(page.get_by_role("alert")).to_contain_text("nobody")
    editor.fill(source.replace("Sum up.", "Sum it all up."))
    confirm(page, "Save as a new revision")
    expect(page.get_by_label("Revision", exact=True)).to_have_value("3")

    page.get_by_role("checkbox", name="Fix").check()
    press(page, "Approve 1 task")
    expect(page.get_by_role("dialog")).to_contain_text("until you also approve: Look")
    confirm(page, "Approve")
    expect(page.get_by_text("Waits for the approval of look")).to_be_visible()
    person.audit()
    page.get_by_role("checkbox", name="Side").check()
    press(page, "Decline 1")
    page.get_by_label("Reason").fill(MARKUP)
    confirm(page, "Decline")
    expect(page.get_by_text(f"Declined by web: {MARKUP}")).to_be_visible()
    press(page, "Approve the rest")
    confirm(page, "Approve")
    desk.wait_for(desk.call("GET", f"/plans/{plan}")["runId"], "completed")
    poll_now(page)
    expect(page.get_by_role("region", name="Result")).to_contain_text("one says hello")
    expect(page.get_by_text("2 of 2 done")).to_be_visible()

    page.goto("/inbox?tab=plans")
    expect(page.get_by_role("row").filter(has_text=MARKUP)).to_contain_text("Done")
    press(page, "Ask for a plan")
    page.get_by_label("Goal").fill("Speed it up")
    page.get_by_label("Agent").fill("nobody")
    confirm(page, "Start planning")
    expect(page.get_by_role("alert")).to_contain_text("nobody")
    person.audit()


@pytest.mark.skipif(not DESCRIPTION.is_dir(), reason="needs scripts/install-test-github")
def test_a_review_is_dismissed_and_then_published_after_all(desk, visit):
    _, pull = desk.review(MARKUP, [finding("Pays twice", "blocker", line=7, detail=MARKUP)])
    person = visit(desk.server, "/inbox", viewport=PHONE)
    page = person.page
    page.get_by_role("link", name="Read the review").click()
    findings = page.get_by_role("region", name="1 finding")
    for text in ("pay.py:7", "Blocker", MARKUP):
        expect(findings).to_contain_text(text)
    press(page, "Source")
    shown = (
        page.get_by_role("region", name=f"What will be posted on acme/widgets#{pull.number}")
        .locator("pre")
        .inner_text()
    )
    person.audit()
    press(page, "Dismiss")
    expect(page.get_by_text("Nothing was posted")).to_be_visible()
    assert desk.call("GET", "/inbox/count")["reviews"] == 0

    desk.github.fail("issues/create-comment", 403, "Resource not accessible by personal access token")
    person.expect_error("status of 422")
    press(page, "Publish")
    confirm(page, "Publish")
    expect(page.get_by_role("alert")).to_contain_text("not accessible")
    assert pull.posted == []
    confirm(page, "Publish")
    expect(page.get_by_role("link", name="Open the comment")).to_be_visible()
    assert pull.posted == [shown]
    page.goto("/inbox?tab=reviews")
    expect(page.get_by_role("row").filter(has_text=MARKUP)).to_contain_text("Published")
