import json
import re
import threading

from playwright.sync_api import expect

from tests.server.api_support import until_file
from tests.support.browser import MARKUP, PHONE
from tests.support.cli import PATIENCE_SECONDS
from tests.support.model_stand_in import Answer, Failure, calling

MARKDOWN = (
    f"## Verdict\n\nIt is **sound**. {MARKUP}\n\n![chart](https://example.invalid/a.png) [go](javascript:alert(1))"
)


def panel_of(page):
    return page.get_by_role("complementary")


def part(page, name):
    """Opens a tab of the step, and gives what it holds."""
    panel_of(page).get_by_role("tab", name=name).click()
    return panel_of(page).get_by_role("tabpanel", name=name)


def button(within, name):
    return within.get_by_role("button", name=name)


def value(within, name):
    return within.get_by_role("group", name=name, exact=True)


def expect_inert(within):
    """`MARKUP`, and all that is in `MARKDOWN`, came out as text. `visit` sees to it that no other host was asked."""
    expect(within).to_contain_text(MARKUP)
    expect(within.locator("img, b, [href^=javascript]")).to_have_count(0)


def test_a_log_is_followed_while_it_is_written_and_searched_beyond_what_the_page_holds(site, visit):
    script = rf"""
        printf '\033[31mNeedle\033[0m %s\n10%%\r100%%\n' {{{{note}}}} >&2
        {until_file("more")}
        seq -f 'line %g' 30000 >&2; echo 'a needle again' >&2; seq -f 'line %g' 30001 60000 >&2
        {until_file("last")}
        echo 'the end' >&2; printf %s {{{{note}}}}
    """
    text = json.dumps({"inputs": [{"key": "note"}], "steps": [{"id": "build", "script": script}]})
    guest = visit(site.server, f"/runs/{site.start('logs', text, note=MARKDOWN)}?step=build")
    page, panel = guest.page, panel_of(guest.page)
    log, find = panel.get_by_role("log", name="Log"), panel.get_by_role("searchbox", name="Find in the log")
    expect_inert(log)
    expect(log.locator("[data-colour=bad]")).to_have_text("Needle")
    expect(log).to_contain_text("100%")
    expect(log).not_to_contain_text("10%")

    site.cli.write("more", "")
    expect(log).to_contain_text("line 60000")
    expect(log).not_to_contain_text("needle", ignore_case=True)
    expect(panel.get_by_text("Following", exact=True)).to_be_visible()
    assert log.evaluate("(log) => log.scrollHeight - log.scrollTop - log.clientHeight") < 2
    find.fill("NEEDLE")
    for key, tally, match in [("Enter", "1", "Needle"), ("Shift+Enter", "2", "needle")]:
        find.press(key)
        expect(panel.get_by_role("search")).to_contain_text(f"{tally} of 2")
        expect(log.locator("mark[aria-current]")).to_have_text(match)
        expect(log.locator("mark[aria-current]")).to_be_in_viewport()
    expect(panel.get_by_text("Not following")).to_be_visible()
    guest.audit()

    # The end of the step neither moves the reader nor changes the tab.
    site.cli.write("last", "")
    expect(panel.get_by_text("Not following")).to_be_hidden()
    expect(log.locator("mark[aria-current]")).to_be_in_viewport()
    log.press("End")
    expect(log).to_contain_text("line 60000\nthe end")
    with page.expect_download() as download:
        panel.get_by_role("link", name="Download the log").click()
    assert download.value.path().read_text().count("\nline ") == 60_000

    output = part(page, "Output")
    expect(output.locator("pre")).to_have_text(MARKDOWN)
    expect_inert(output)
    button(output, "Markdown").click()
    expect(output.get_by_role("heading", name="Verdict")).to_be_visible()
    expect_inert(output)
    guest.audit()


def test_items_and_rounds_are_filtered_and_opened_down_to_their_attempts_and_state(site, visit):
    text = """
        inputs: [{key: files, type: json}]
        steps:
          - {id: base, set: {branch: main, depth: 3, tags: [a, b]}}
          - {id: many, forEach: files, set: "seen {{item}}"}
          - {id: few, after: base, set: [good, bad]}
          - id: check
            after: few
            forEach: few
            continueOnFail: true
            retryPolicy: {maxAttempts: 2, initialDelayMs: 0}
            script: "echo x >> {{item}}; [ {{item}} = good ] || { echo try $(wc -l < bad) >&2; exit 1; }"
          - id: fix
            after: check
            repeat: {until: iteration == 1, max: 3}
            steps:
              - {id: edit, set: "round {{iteration}}"}
              - {id: test, after: edit, set: {of: "{{edit}}", branch: "{{base.branch}}"}}
    """
    run = site.run("items", text, files=[MARKUP, *(f"file{n}.py" for n in range(1, 250))])
    guest = visit(site.server, f"/runs/{run}?step=many")
    page, panel = guest.page, panel_of(guest.page)
    rows = panel.get_by_role("tabpanel").get_by_role("listitem")
    expect_inert(rows.first)
    assert rows.count() < 30
    guest.audit()
    value(panel, "List of items").press("End")
    button(panel, "[249] file249.py").click()
    expect(value(panel, "Output")).to_contain_text("seen file249.py")
    button(panel, "Up to many").click()
    expect(button(panel, "[249] file249.py")).to_be_in_viewport()
    panel.get_by_label("Open item number").fill("120")
    page.keyboard.press("Enter")
    expect(panel.get_by_role("heading", name="many[120]")).to_be_visible()
    expect(value(part(page, "Input"), "item")).to_contain_text("file120.py")
    guest.audit()

    page.locator('[data-step="check"]').get_by_role("button").press("Enter")
    expect(rows).to_contain_text(["good", "bad"])
    button(value(panel, "Filter by status"), "Failed 1").click()
    expect(rows).to_have_count(1)
    guest.audit()
    button(rows, "[1] bad").click()
    expect(panel.get_by_role("log")).to_contain_text("try 1\nAttempt 2try 2")
    guest.audit()
    attempts = part(page, "Attempts 2")
    expect(value(attempts, "Error")).to_contain_text(["try 1", "try 2"])
    expect(panel).to_contain_text(re.compile(r"In attempts[\d.]+ m?s"))
    guest.audit()

    page.goto(f"/runs/{run}?step=fix")
    expect(panel.get_by_role("tab", selected=True)).to_have_text("Rounds 2")
    button(rows, "[1]").click()
    expect(rows).to_contain_text(["edit", "test"])
    guest.audit()
    button(rows, "test").click()
    expect(value(panel, "Output")).to_contain_text('of "round 1"')
    expect(value(part(page, "Input"), "base.branch")).to_contain_text("main")
    state = part(page, "State")
    expect(button(state, "_itemErrors from check")).to_be_visible()
    expect(button(state, "many")).to_have_count(0)
    page.reload()
    button(state, "base").click()
    expect(value(state, "base")).to_contain_text("depth 3")
    guest.audit()


def test_an_agent_is_followed_over_its_attempts_with_its_tool_calls_and_cost(site, visit):
    may_answer = threading.Event()

    def held(_):
        may_answer.wait(PATIENCE_SECONDS)
        return Answer(MARKDOWN)

    site.cli.write("notes.txt", MARKUP)
    site.office.queue(Failure(400), calling("read", path="notes.txt"), calling("read", path="missing.txt"))
    site.office.otherwise = held
    run = site.run("agent", "steps: [{id: review, prompt: Review the notes.}]", until="failed")
    guest = visit(site.server, f"/runs/{run}?step=review")
    page, panel = guest.page, panel_of(guest.page)
    transcript = panel.get_by_role("log", name="Transcript")
    expect(transcript.get_by_role("article", name="Prompt to default")).to_contain_text("Review the notes.")

    button(page.get_by_role("region", name="Notices"), "Retry").click()
    expect(button(transcript, "missing.txt")).to_contain_text("Error")
    expect(transcript.get_by_role("heading")).to_have_text(["Attempt 1", "Attempt 2"])
    expect(panel.get_by_role("definition").filter(has_text="$")).to_have_text("$0.02")
    may_answer.set()
    answer = transcript.get_by_role("article", name="Agent default")
    expect(answer.locator("strong")).to_have_text("sound")
    expect(answer.get_by_role("link")).to_have_text(["[image: chart]"])
    expect_inert(answer)
    expect(panel.get_by_role("definition")).to_contain_text(["$0.03", "300 in, 60 out"])
    button(transcript, "notes.txt").click()
    expect(value(transcript, "Arguments")).to_contain_text('path "notes.txt"')
    expect_inert(value(transcript, "Result"))
    guest.audit()

    page.set_viewport_size(PHONE)
    attempts = part(page, "Attempts 2")
    expect(attempts.get_by_role("region", name="Attempt 1")).to_contain_text("Failed")
    expect(attempts.get_by_role("region", name="Attempt 2")).to_contain_text("$0.03")
    guest.audit()
