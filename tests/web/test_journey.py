"""All that a person does, from an empty editor to a fork, with nothing but the page."""

import re

from playwright.sync_api import expect

from tests.server.api_support import until_file
from tests.web.desk import confirm, press


def test_a_template_is_built_launched_watched_approved_retried_and_forked(site, visit):
    guest = visit(site.server, "/templates")
    page = guest.page
    forms, notices = (page.get_by_role("region", name=name) for name in ("Forms", "Notices"))
    heading = page.get_by_role("heading", level=1).locator("..")

    def node(step):
        return page.locator(f'[data-step="{step}"]')

    def add(kind, step, field, text):
        forms.get_by_role("tab", name="Add").click()
        forms.get_by_role("option", name=kind, exact=True).click()
        forms.get_by_role("textbox", name=field, exact=True).fill(text)
        forms.get_by_role("textbox", name="Id", exact=True).fill(step)
        page.keyboard.press("Enter")
        expect(node(step)).to_be_visible()

    page.get_by_role("link", name="New template").click()
    page.get_by_label("Id", exact=True).fill("ship")
    page.get_by_role("radio", name="Nothing").check()
    press(page, "Open the editor")
    add("Script", "build", "Script", f"echo built >> builds; echo compiling >&2; {until_file('compiled')}")
    add("Approval gate", "review", "Prompt", "Ship it?")
    add("Script", "deploy", "Script", "test -e mended || { echo no route >&2; exit 1; }; echo once >> deploys")
    expect(page.get_by_role("region", name="Problems")).to_have_text("No problems")
    guest.audit()
    press(page, "Save and run")

    press(page, "Start the run")
    expect(page).to_have_url(re.compile(r"/runs/\w+$"))
    first = page.url
    expect(node("build")).to_contain_text("Running")
    expect(node("deploy")).to_contain_text("Pending")
    node("build").click()
    expect(page.get_by_role("log")).to_contain_text("compiling")
    guest.audit()
    site.cli.write("compiled", "")
    expect(node("build")).to_contain_text("Completed")

    page.get_by_role("navigation", name="Main").get_by_role("link", name="Inbox").click()
    # The run's own screen has the gate too, and stays until the inbox has loaded.
    expect(to_the_run := page.get_by_role("link", name=re.compile(r"^Run \w{8}$"))).to_be_visible()
    expect(page.get_by_text("Ship it?")).to_be_visible()
    press(page, "Approve")
    guest.audit()
    to_the_run.click()
    expect(notices).to_contain_text("deploy failed")
    expect(notices).to_contain_text("no route")
    guest.audit()

    site.cli.write("mended", "")
    press(notices, "Retry")
    expect(heading).to_contain_text("Completed")

    node("deploy").click()
    page.get_by_role("complementary").get_by_role("button", name="Fork").click()
    expect(page.get_by_role("list", name="Kept").get_by_role("listitem")).to_have_text(["build", "review"])
    confirm(page, "Start the fork")
    expect(page).not_to_have_url(re.compile(re.escape(first)))
    expect(heading).to_contain_text("Completed")
    guest.audit()
    assert [(site.cli.folder / name).read_text() for name in ("builds", "deploys")] == ["built\n", "once\n" * 2]
