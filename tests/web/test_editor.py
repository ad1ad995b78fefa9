import re

from playwright.sync_api import expect

from tests.support.browser import MARKUP
from tests.web.editor import Editor, source_of

SHARED = f"""\
# {MARKUP}
name: 'Shared'   # Spaced on purpose.
steps:
    - id: build
      script: make   # Builds.

    # Then this.
    - id: check
      after: build
      script: "echo {{{{build}}}}"
"""


def test_a_template_is_built_from_the_palette_wired_by_drag_mended_and_launched(site, visit):
    editor = Editor(visit(site.server, "/editor"))
    page = editor.page
    page.get_by_label("Id", exact=True).fill("built")
    page.get_by_role("radio", name="Nothing").check()
    editor.visit.audit()
    editor.button("Open the editor").click()
    expect(page.get_by_text("No steps yet")).to_be_visible()

    editor.add("Script")
    editor.field("Script").fill("echo one\necho two")
    editor.text.press("Control+Home")
    page.keyboard.insert_text("triggers: [webhook] # Kept.\n")
    expect(editor.forms).to_contain_text("No step is selected")
    editor.add("Script")
    editor.field("Script").fill("echo {{script}}")
    expect(editor.node("script2").get_by_role("button")).to_have_accessible_name("script2, has an error")
    expect(page.locator(".cm-lintRange-error").first).to_be_visible()
    editor.visit.audit()

    editor.visit.expect_error("status of 422")
    page.keyboard.press("Control+s")
    expect(page.get_by_text("Not saved, because the template has errors.")).to_be_visible()
    editor.node("script").hover()
    editor.node("script").locator(".source").hover()
    page.mouse.down()
    editor.node("script2").hover()
    page.mouse.up()
    expect(editor.problems).to_have_text("No problems")
    editor.button("Undo").click()
    editor.problems.get_by_role("button", name="Line 8").click()
    expect(editor.text).to_be_focused()
    page.keyboard.press("Tab")
    expect(editor.text).not_to_be_focused()
    editor.button("Redo").click()

    editor.button("Save and run").click()
    editor.button("Add a manual trigger").click()
    expect(page).to_have_url(re.compile(r"/launch\?template=built$"))
    assert source_of(site, "built") == (
        "triggers: [webhook, manual] # Kept.\nsteps:\n"
        "  - id: script\n    script: |-\n      echo one\n      echo two\n"
        "  - id: script2\n    after: script\n    script: echo {{script}}\n"
    )


def test_edits_keep_the_rest_of_the_text_and_outlive_a_reload_and_a_slow_save(site, visit):
    windows = "\ufeff" + SHARED.replace("\n", "\r\n")
    site.call("PUT", "/templates/kept", {"source": windows, "baseVersion": 0})
    editor = Editor(visit(site.server, "/editor?template=kept"))
    page = editor.page
    expect(editor.text).to_contain_text(MARKUP)
    editor.node("build").click()
    expect(page.locator(".cm-chosen")).to_have_text(["    - id: build", "      script: make   # Builds."])
    editor.field("Script").fill("1.10")
    editor.field("Id").fill("no")
    page.keyboard.press("Enter")
    expect(editor.node("no")).to_be_visible()
    page.reload()

    editor.append("after:", "\n   broken: [")
    expect(page.get_by_text("so this is its last drawing")).to_be_visible()
    expect(editor.node("no")).to_be_visible()
    page.keyboard.press("Control+z")
    expect(editor.node("check").get_by_role("button")).to_have_attribute("aria-pressed", "true")
    editor.append("Shared", "")

    held = []
    page.route(
        "**/templates/kept", lambda route: held.append(route) if route.request.method == "PUT" else route.fallback()
    )
    with page.expect_request(lambda request: request.method == "PUT"):
        page.keyboard.press("Control+s")
    page.keyboard.insert_text(" Meanwhile.")
    expect(editor.text).to_contain_text("Meanwhile.")
    held[0].continue_()
    expect(page.get_by_text("Saved as version 2.")).to_be_visible()
    expect(page.get_by_text("Unsaved changes")).to_be_visible()
    renamed = windows.replace(": build", ': "no"').replace("{{build}}", "{{no}}").replace("make", '"1.10"')
    assert source_of(site, "kept") == renamed
    assert site.call("GET", "/templates/kept")["definition"]["steps"][0]["script"] == "1.10"

    editor.button("Save as a copy").click()
    editor.button("Save the copy").click()
    editor.is_saved_as(1)
    assert source_of(site, "kept-copy") == renamed.replace("purpose.", "purpose. Meanwhile.")
    page.go_back()
    editor.is_saved_as(2)


def test_two_people_save_and_neither_loses_an_edit(site, visit):
    site.apply("shared", SHARED)
    one, other = (Editor(visit(site.server, "/editor?template=shared")) for _ in range(2))
    dialog = other.page.get_by_role("dialog")
    for each in (one, other):
        each.is_saved_as(1)
    other.visit.expect_error("status of 409")

    one.append("# Builds.", " By one.")
    other.append("# Then this.", " By the other.")
    one.button("Save").click()
    one.is_saved_as(2)
    other.button("Save").click()
    expect(dialog).to_contain_text("do not overlap")
    expect(dialog.get_by_role("insertion")).to_contain_text("By one.")
    other.button("Merge and save").click()
    other.is_saved_as(3)
    merged = SHARED.replace("Builds.", "Builds. By one.").replace("this.", "this. By the other.")
    assert source_of(site, "shared") == merged

    expect(one.page.get_by_text("Someone has saved version 3.")).to_be_visible()
    one.button("Load it").click()
    one.append("Shared", f" {MARKUP}")
    other.append("Shared", " Mine.")
    one.button("Save").click()
    one.is_saved_as(4)
    other.button("Save").click()
    expect(dialog).to_contain_text("overlap in 1 place")
    expect(dialog).to_contain_text(MARKUP)
    expect(other.button("Merge and save")).to_be_disabled()
    other.visit.audit()
    dialog.get_by_role("radio", name="Keep mine").check()
    other.button("Merge and save").click()
    other.is_saved_as(5)
    assert source_of(site, "shared") == merged.replace("purpose.", "purpose. Mine.")


GROUPED = """\
steps:
  - id: fix
    steps:
      - {id: edit, script: "true"}
      - {id: test, script: "true"}
  - {id: ship, script: "true"}
"""


def test_the_steps_of_a_group_are_chosen_wired_and_removed_in_the_graph(site, visit):
    site.apply("grouped", GROUPED)
    editor = Editor(visit(site.server, "/editor?template=grouped"))
    page = editor.page

    def wire(source, target):
        editor.node(source).locator(".source").hover()
        page.mouse.down()
        editor.node(target).hover()
        page.mouse.up()

    wire("fix/edit", "ship")
    expect(page.get_by_text("only for steps of its own group")).to_be_visible()
    wire("fix/edit", "fix/test")
    expect(editor.edge("fix/edit", "fix/test")).to_be_attached()
    wire("ship", "fix/test")
    expect(editor.edge("ship", "fix")).to_be_attached()
    page.get_by_role("option", name="Wait", exact=True).drag_to(editor.node("fix/test"))
    expect(editor.edge("fix/test", "fix/wait")).to_be_attached()

    editor.node("fix/test").click()
    expect(editor.field("Id")).to_have_value("test")
    page.keyboard.press("Delete")
    expect(editor.edge("fix/edit", "fix/wait")).to_be_attached()
    editor.node("fix/wait").click()
    editor.button("Remove the edge from edit to wait").press("Enter")
    editor.save_as(2)
    expected = GROUPED.replace("id: fix\n", "id: fix\n    after: ship\n")
    assert source_of(site, "grouped") == expected.replace('test, script: "true"', "wait, wait: 10m")


GATED = """\
steps:
  - {id: v, set: 1}
  - {id: ok, after: v, bodyKey: human.gate, prompt: Ship}
  - {id: ship, after: ok, set: 1}
  - {id: rollback, after: ok.rejected, set: 1}
  - {id: never, after: [ship, rollback], set: 1}
"""


def test_a_templates_screen_has_its_warnings_and_removing_its_gate_asks_first(site, visit):
    site.apply("gated", GATED)
    editor = Editor(visit(site.server, "/templates/gated"))
    page = editor.page
    expect(page.get_by_text(re.compile('Line 6: .*"never"'))).to_be_visible()
    page.get_by_role("link", name="Edit").click()
    expect(editor.text).to_be_visible()
    editor.node("ok").get_by_role("button").press("Delete")
    expect(page.get_by_role("dialog")).to_contain_text("whether ship and rollback run")
    editor.button("Keep it").click()
    expect(editor.button("Run")).to_be_visible()
    editor.node("ok").click()
    editor.button("Remove the step").click()
    editor.button("Remove it").click()
    expect(editor.text).to_contain_text("{id: rollback, after: v,")
