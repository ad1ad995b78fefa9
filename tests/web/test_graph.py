import json
import time

from playwright.sync_api import expect

from tests.support.browser import MARKUP

REVIEW = f"""
steps:
  - {{id: files, label: '{MARKUP}', set: [a, b]}}
  - {{id: any, after: files, if: "true"}}
  - {{id: review, after: any.true, forEach: files, prompt: "Review {{{{item}}}}"}}
  - {{id: nothing, after: any.false, when: '''{MARKUP}'' != ""', set: 1}}
  - {{id: ask, after: review, bodyKey: human.gate}}
  - id: fix
    after: ask
    repeat: {{until: iteration == 1, max: 3}}
    steps: [{{id: test, set: 1}}]
"""
LARGE = {"width": 1440, "height": 1300}


def graph_of(page):
    return page.get_by_role("group", name="Graph", exact=True)


def card(page, step_id):
    return graph_of(page).locator(f'[data-step="{step_id}"]')


def node(page, step_id):
    return card(page, step_id).get_by_role("button")


def edge(page, source, target):
    return page.locator(f'[data-edge="{source} {target}"]')


def view_of(page):
    return page.locator(".react-flow__viewport")


def test_a_run_is_followed_on_the_graph_and_the_waterfall(site, visit):
    run = site.run("review", REVIEW, until="suspended")
    tab = visit(site.server, f"/runs/{run}", viewport=LARGE)
    page = tab.page
    expect(node(page, "ask")).to_have_accessible_name("ask, Suspended")
    expect(card(page, "files")).to_contain_text(MARKUP)
    expect(card(page, "nothing")).to_contain_text(["Skipped"])
    expect(card(page, "nothing")).to_contain_text(MARKUP)
    expect(card(page, "review")).to_contain_text("$0.02each of files2 of 2")
    for pair, fate in {("any", "review"): "taken", ("any", "nothing"): "dead", ("ask", "fix"): "ahead"}.items():
        expect(edge(page, *pair)).to_have_attribute("data-fate", fate)
    expect(node(page, "fix/test")).to_be_in_viewport(ratio=1)
    tab.audit()

    graph_of(page).press("Home")
    for key, reached in [("ArrowDown", "any"), ("ArrowDown", None), ("ArrowLeft", "review"), ("ArrowRight", "nothing")]:
        page.keyboard.press(key)
        if reached:
            expect(node(page, reached)).to_be_focused()
    page.keyboard.press("Enter")
    expect(node(page, "nothing")).to_have_attribute("aria-pressed", "true")
    page.keyboard.press("Escape")
    expect(page).to_have_url(f"/runs/{run}")

    page.clock.set_fixed_time(time.time() + 3 * 3600 + 60)
    page.get_by_role("tab", name="Waterfall").click()
    rows = page.get_by_role("listbox", name="Waterfall")
    expect(page.get_by_text("3 h drawn shorter")).to_be_visible()
    expect(rows.get_by_role("option", name="review")).to_contain_text("$0.02")
    expect(rows.get_by_role("option", name="nothing")).to_contain_text('"any" took the route "true"')
    tab.audit()
    for key in ("End", "ArrowUp", "Enter"):
        rows.press(key)
    expect(rows.get_by_role("option", selected=True)).to_contain_text("ask")

    page.get_by_role("tab", name="Graph").click()
    page.get_by_role("button", name="Zoom out").click()
    view = view_of(page).get_attribute("style")
    site.call("POST", f"/runs/{run}/approve", {"step": "ask"})
    expect(card(page, "fix")).to_contain_text("round 2 of 3")
    expect(node(page, "fix")).to_have_accessible_name("fix, Completed")
    expect(node(page, "fix/test")).to_have_accessible_name("fix/test, Completed")
    expect(edge(page, "ask", "fix")).to_have_attribute("data-fate", "taken")
    expect(view_of(page)).to_have_attribute("style", view)
    node(page, "fix/test").click()
    expect(page).to_have_url(f"/runs/{run}?step=fix%5B1%5D%2Ftest")


def chain(count, failing):
    steps = [{"id": f"s{n}", "after": [f"s{n - 1}"][:n], "kind": "join"} for n in range(count)]
    steps[failing]["script"] = "exit 1"
    return json.dumps({"steps": steps})


def test_a_big_graph_opens_on_its_failure_and_a_huge_one_points_to_the_waterfall(site, visit):
    page = visit(site.server, f"/runs/{site.run('big', chain(500, failing=300), until='failed')}").page
    expect(node(page, "s300")).to_be_in_viewport(ratio=1)
    expect(page.get_by_role("img", name="Map of the whole graph")).to_be_visible()
    assert page.locator("[data-step]").count() < 20

    page.get_by_role("button", name="Fit the graph").click()
    expect(node(page, "s250")).to_have_accessible_name("s250, Completed")
    expect(card(page, "s250")).to_have_text("")
    expect(graph_of(page).locator("[data-fate=taken]")).to_have_count(1)

    for _ in range(20):
        page.get_by_role("button", name="Zoom in").click()
    expect(card(page, "s250")).to_contain_text("Completed")
    expect(edge(page, "s249", "s250")).to_have_attribute("data-fate", "taken")
    page.get_by_role("button", name="Fit the graph").click()

    page.get_by_role("combobox", name="Find a step").fill("s45")
    page.keyboard.press("Enter")
    expect(node(page, "s45")).to_be_focused()
    expect(node(page, "s45")).to_have_attribute("aria-pressed", "true")
    for _ in range(12):
        page.keyboard.press("ArrowDown")
    expect(node(page, "s57")).to_be_focused()
    expect(node(page, "s57")).to_be_in_viewport(ratio=1)
    expect(edge(page, "s56", "s57")).to_have_attribute("data-fate", "taken")

    page.goto(f"/runs/{site.run('huge', chain(3001, failing=0), until='failed')}")
    expect(page.get_by_text("The waterfall lists every step.")).to_be_visible()
    page.get_by_role("tab", name="Waterfall").click()
    page.get_by_role("listbox", name="Waterfall").press("End")
    expect(page.get_by_role("option", name="s3000")).to_be_in_viewport()
    assert page.get_by_role("option").count() < 50
