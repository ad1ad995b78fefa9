from playwright.sync_api import expect

from tests.support.browser import MARKUP
from tests.web.desk import confirm, poll_now, press


def test_a_ticket_goes_from_new_to_done_and_its_run_goes_on(desk, visit):
    person = visit(desk.server, "/tickets")
    page = person.page
    press(page, "New ticket")
    page.get_by_label("Title").fill(MARKUP)
    page.get_by_label("Description").fill(f"See **the notes** {MARKUP}")
    for _ in range(3):
        page.keyboard.press("Escape")
    expect(page.get_by_role("alert")).to_have_text("Discard what you typed?")
    confirm(page, "Keep editing")
    expect(page.get_by_label("Description")).to_be_focused()
    person.audit()
    confirm(page, "Create")
    expect(page.get_by_role("heading", name=MARKUP)).to_be_visible()
    expect(page.get_by_role("region", name="Description")).to_contain_text(f"See the notes {MARKUP}")
    ticket = page.get_by_role("heading", level=1).inner_text()
    waits = f"steps: [{{id: ended, bodyKey: ticket.await, extras: {{ticketIds: {ticket}}}}}]"
    run = desk.run("release", waits, until="suspended")

    press(page, "Edit")
    page.get_by_label("Assignee").fill("docs")
    page.get_by_label("Status").select_option("In progress")
    page.get_by_label("Title").fill("Mine")
    desk.call("PATCH", f"/tickets/{ticket}", {"body": "Changed meanwhile", "title": "Theirs"})
    confirm(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("changed the title toTheirs")
    assert desk.call("GET", f"/tickets/{ticket}")["title"] == "Theirs"
    confirm(page, "Take theirs")
    expect(page.get_by_label("Title")).to_have_value("Theirs")
    page.get_by_label("Title").fill(MARKUP)
    confirm(page, "Save")
    expect(page.get_by_role("region", name="Description")).to_contain_text("Changed meanwhile")
    history = page.get_by_role("region", name="History").get_by_role("listitem")
    expect(history).to_contain_text(["Created", "Assigned to docs", "Marked as in progress"])
    expect(page.get_by_role("table", name="Runs that wait for it")).to_contain_text("release")
    press(page, "Add a part")
    page.get_by_label("Title").fill("Proofread")
    confirm(page, "Create")
    expect(page.get_by_role("table", name="Parts")).to_contain_text("Proofread")
    person.audit()

    press(page, "Complete")
    page.get_by_label("Read it as JSON").check()
    for text, refusal in [("{pages", "cannot be read as JSON"), ("12345678901234567890", "too large")]:
        page.get_by_label("Result").fill(text)
        confirm(page, "Complete the ticket")
        expect(page.get_by_role("alert")).to_contain_text(refusal)
    page.get_by_label("Result").fill('{"pages": 2}')
    confirm(page, "Complete the ticket")
    expect(page.get_by_role("group", name="Result")).to_contain_text("pages")
    assert desk.wait_for(run, "completed")["state"]["ended"][0]["result"] == {"pages": 2}

    page.get_by_role("link", name="Proofread").click()
    press(page, "Fail")
    page.get_by_label("What went wrong").fill("No time")
    confirm(page, "Fail the ticket")
    expect(history.last).to_contain_text("Marked as failed")

    page.get_by_role("main").get_by_role("link", name="Tickets").click()
    page.get_by_label("Assignee").press_sequentially("docs")
    rows = page.get_by_role("table", name="Tickets").get_by_role("link")
    expect(rows).to_have_text([MARKUP])
    page.get_by_label("Status").select_option("Not ended")
    expect(page.get_by_text("No ticket matches")).to_be_visible()
    desk.call("POST", "/tickets", {"title": "Translate", "assignee": "docs"})
    poll_now(page)
    expect(rows).to_have_text(["Translate"])
    assert page.url.endswith("/tickets?status=unended&assignee=docs")
    person.audit()
