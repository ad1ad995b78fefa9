import json
import re

from playwright.sync_api import expect

from tests.support.browser import MARKUP, PHONE

FORM = f"""
    name: Greet someone
    description: {json.dumps(MARKUP)}
    inputs:
      - {{key: who, required: true, label: Name, helpText: {json.dumps(MARKUP)}}}
      - {{key: note, type: multiline}}
      - {{key: count, type: number, default: 3}}
      - {{key: loud, type: boolean}}
      - {{key: tone, type: select, options: [warm, dry], required: true}}
      - {{key: repo, type: repo, default: .}}
      - {{key: tags, type: json}}
    steps: [{{id: greet, set: "Hello {{{{who}}}}"}}]
"""


def test_a_form_is_checked_and_starts_one_run_which_can_be_run_again(site, visit):
    site.apply("greet", FORM)
    guest = visit(site.server, "/launch")
    page = guest.page
    page.get_by_role("searchbox").fill("SOMEONE greet")
    expect(page.get_by_role("list", name="Templates").get_by_role("link")).to_have_count(1)
    page.keyboard.press("Enter")
    expect(page.get_by_label("Name")).to_have_accessible_description(MARKUP)

    page.get_by_label("count").fill("three")
    page.get_by_label("tags").fill("[a]")
    page.get_by_label("Budget").fill("-1")
    start = page.get_by_role("button", name="Start the run")
    start.click()
    expect(page.get_by_label("Name")).to_be_focused()
    errors = {"Name": "required", "tone": "required", "count": "a number", "tags": "JSON", "Budget": "dollars"}
    for label, error in errors.items():
        expect(page.get_by_label(label)).to_have_accessible_description(re.compile(error))
    guest.audit()

    for label, text in {"Name": MARKUP, "note": "a\nb", "count": "1e3", "tags": '["a"]', "Budget": "$2"}.items():
        page.get_by_label(label).fill(text)
    page.get_by_label("loud").select_option("No")
    page.get_by_label("tone").select_option("dry")
    start.evaluate("button => { button.click(); button.click(); }")
    expect(page).to_have_url(re.compile(r"/runs/\w+$"))
    given = {"who": MARKUP, "note": "a\nb", "count": 1000, "loud": False, "tone": "dry", "repo": ".", "tags": ["a"]}
    assert [run["trigger"]["payload"] for run in site.call("GET", "/runs")["items"]] == [given]

    page.get_by_role("link", name="Run again").click()
    expect(page.get_by_label("Name")).to_have_value(MARKUP)
    page.set_viewport_size(PHONE)
    guest.audit()
    page.get_by_label("note").fill("c")
    page.keyboard.press("Control+Enter")
    expect(page).to_have_url(re.compile(r"/runs/\w+$"))
    assert site.call("GET", "/runs/last")["trigger"]["payload"] == given | {"note": "c"}


def test_a_template_that_cannot_be_started_says_why_and_one_that_can_starts_by_key(site, visit):
    for name in ("off", "muted"):
        site.apply(name, "steps: [{id: a, set: 1}]")
    site.apply("merged", "{triggers: [PrMerged], steps: [{id: a, set: 1}]}")
    site.call("PATCH", "/templates/off", {"isEnabled": False})
    site.call("PATCH", "/templates/muted/triggers/manual", {"enabled": False})
    page = visit(site.server, "/launch").page
    for name, why, fix, address in [
        ("off", "It is switched off.", "switch it on", "/templates/off"),
        ("muted", "Its manual trigger is switched off.", "switch it on", "/templates/muted"),
        ("merged", "It has no manual trigger", "Add one", "/editor?template=merged"),
        ("nothing", "No stored template", "See the templates", "/templates"),
    ]:
        page.goto(f"/launch?template={name}")
        expect(page.get_by_text(why)).to_be_visible()
        expect(page.get_by_role("link", name=fix)).to_have_attribute("href", address)

    site.apply("plain", "steps: [{id: a, set: 1}]")
    page.goto("/launch")
    page.get_by_role("link", name="plain").click()
    expect(page.get_by_text("It takes no inputs.")).to_be_visible()
    page.keyboard.press("Control+Enter")
    expect(page).to_have_url(re.compile(r"/runs/\w+$"))
    assert len(page.context.pages) == 1
