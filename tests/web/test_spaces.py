import json
from pathlib import Path

from playwright.sync_api import expect

from tests.support.browser import MARKUP, PHONE
from tests.web.desk import confirm, poll_now, press


def test_a_repository_gets_a_space_which_is_read_posted_to_and_deleted(desk, visit):
    person = visit(desk.server, "/spaces")
    page = person.page
    person.expect_error("status of 422")
    press(page, "Add a repository")
    page.get_by_label("Folder").fill("missing")
    confirm(page, "Add")
    expect(page.get_by_role("alert")).to_contain_text("this is not a folder")
    page.get_by_label("Folder").fill(".")
    page.get_by_label("Name").fill("widgets")
    confirm(page, "Add")
    expect(page.get_by_role("table", name="Repositories")).to_contain_text("acme/widgets")

    opened = {"mode": "chat", "title": MARKUP, "branch": "fix/pay"}
    steps = [
        {"id": "space", "bodyKey": "messaging.createSpace", "repoIds": "widgets", "extras": opened},
        {"id": "ask", "after": "space", "prompt": "Look around", "extras": {"spaceId": "{{space}}"}},
    ]
    desk.run("work", json.dumps({"steps": steps}))
    space = desk.call("GET", "/spaces/last")
    path = f"/spaces/{space['id']}/messages"
    for number in range(30):
        desk.call("POST", path, {"content": f"Note {number}"})
    poll_now(page)
    link = page.get_by_role("link", name=MARKUP)
    expect(link).to_be_visible()
    person.audit()
    link.click()
    messages = page.get_by_role("log").get_by_role("article")
    expect(messages).to_have_count(30)
    expect(messages.last).to_be_in_viewport()
    expect(page.get_by_role("region", name="Checkouts")).to_contain_text("fix/pay")
    expect(page.get_by_role("table", name="Runs")).to_contain_text("work")

    composer = page.get_by_label("Message", exact=True)
    for count in (31, 32):
        composer.fill(f"**Again** {MARKUP}")
        composer.press("Control+Enter")
        expect(messages).to_have_count(count)
        expect(composer).to_have_value("")
    expect(messages.last).to_contain_text(f"Again {MARKUP}")
    expect(messages.last).to_be_in_viewport()
    desk.call("POST", path, {"content": "From elsewhere"})
    press(page, "Show earlier messages")
    poll_now(page)
    expect(messages).to_have_count(35)
    expect(messages).to_contain_text(["Look around", "default says hello", "Note 0", "Note 29", "From elsewhere"])
    page.set_viewport_size(PHONE)
    post = page.get_by_role("button", name="Post")
    post.focus()
    expect(post).to_be_in_viewport(ratio=1)
    person.audit()

    unsaved = Path(space["folder"]) / "draft.txt"
    unsaved.write_text("work")
    person.expect_error("status of 409")
    person.expect_error("status of 404")  # A poll may cross the deletion.
    press(page, "Delete")
    confirm(page, "Delete")
    expect(page.get_by_role("alert")).to_contain_text("uncommitted")
    assert unsaved.exists()
    page.get_by_label("Use force").check()
    confirm(page, "Delete anyway")
    expect(page.get_by_text("No spaces yet")).to_be_visible()
    assert not unsaved.exists()
    press(page, "Remove widgets")
    confirm(page, "Remove")
    expect(page.get_by_text("None is registered")).to_be_visible()
