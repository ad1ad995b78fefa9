import pytest
from playwright.sync_api import expect

from tests.support.browser import MARKUP
from tests.web.editor import Editor, source_of
from tests.web.site import Site

PLUGIN = f'''\
from typing import Literal

from pydantic import BaseModel, Field

import stepwell


class Host(BaseModel):
    name: str
    port: int = 22


class Deploy(BaseModel):
    service: str = Field(description={MARKUP!r})
    stage: Literal["test", "live"] = "test"
    replicas: int = Field(default=1, ge=1)
    dry: bool = True
    tags: list[str] = []
    weights: dict[str, float] = {{}}
    hosts: list[Host] = []


@stepwell.body("acme.deploy", config=Deploy)
def deploy(ctx: stepwell.StepContext[Deploy]) -> stepwell.StepResult:
    """Rolls a service out."""
    return stepwell.StepResult.ok(ctx.config.model_dump())
'''
START = "steps:\n  - id: build # Kept.\n    script: make\n"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    (folder / "acme.py").write_text(PLUGIN)
    with Site(folder, plugins=[str(folder / "acme.py")]) as site:
        yield site


def editor_of(site, visit, template):
    site.apply(template, START)
    return Editor(visit(site.server, f"/editor?template={template}"))


def test_a_body_of_a_plugin_has_an_entry_and_a_form_made_from_its_declaration(site, visit):
    editor = editor_of(site, visit, "plugged")
    forms, keyboard = editor.forms, editor.page.keyboard
    forms.get_by_role("combobox").fill("rolls")
    expect(forms.get_by_role("option")).to_have_accessible_description("Deploy. Rolls a service out.")
    forms.get_by_role("option").click()
    expect(editor.field("Service")).to_have_attribute("aria-required", "true")
    expect(forms).to_contain_text(MARKUP)
    expect(editor.field("Service")).to_have_attribute("aria-invalid", "true")

    editor.field("Service").fill("no")
    forms.get_by_label("Stage").select_option(label="live")
    editor.field("Replicas").fill("0")
    keyboard.press("Tab")
    expect(forms.get_by_role("alert")).to_have_text("It must be at least 1.")
    editor.field("Replicas").fill("3")
    forms.get_by_label("Dry").select_option(label="No")
    for place, tag in enumerate(["a", "gone", "1"], 1):
        editor.field(f"Tags {place}").fill(tag)
    editor.button("Remove Tags 2").click()
    editor.field("Weights key 1").fill("east")
    editor.field("Weights value 1").fill("0.5")
    editor.button("Add to Hosts").click()
    keyboard.type("one")
    expect(editor.problems).to_have_text("No problems")
    editor.visit.audit()
    editor.save_as(2)
    assert source_of(site, "plugged") == START + (
        "  - id: deploy\n    bodyKey: acme.deploy\n    extras:\n"
        '      service: "no"\n      stage: live\n      replicas: 3\n      dry: false\n'
        '      tags: [a, "1"]\n      weights:\n        east: 0.5\n      hosts:\n        - name: one\n'
    )


def test_every_entry_of_the_palette_opens_a_form_with_each_key_that_its_body_declares(site, visit):
    palette = site.call("GET", "/palette")
    bodies = {body["key"]: body for body in palette["bodies"]}
    assert {entry["bodyKey"] for entry in palette["entries"]} >= set(bodies)
    editor = editor_of(site, visit, "all")
    for entry in palette["entries"]:
        labels = editor.forms.evaluate(_LABELS_OF_AN_ENTRY, entry["title"])
        keys = bodies[entry["bodyKey"]]["keys"] if entry["bodyKey"] else []
        # Of a body's shorthands, a step has one.
        keys = [key for key in keys or [] if key["place"] != "shorthand" or key["name"] in entry["keys"]]
        declared = {_letters(key["jsonSchema"].get("title", key["name"])) for key in keys}
        assert {"id", "runsafter"} | declared <= set(map(_letters, labels)), entry["title"]
    editor.is_saved_as(1)


# Within the page, since some fifty forms would take a minute by the mouse.
_LABELS_OF_AN_ENTRY = """async (forms, title) => {
    const named = (selector, name) => [...forms.querySelectorAll(selector)].find((each) => each.textContent === name);
    const click = async (find) => {
        while (!find()) await new Promise(requestAnimationFrame);
        find().click();
        await new Promise((done) => setTimeout(done));
    };
    const folded = () => forms.querySelector("button[aria-expanded=false]");
    await click(() => named("[role=tab]", "Add"));
    await click(() => named("[role=option]", title));
    while (folded()) await click(folded);
    const labels = [...forms.querySelectorAll("label[for], [id$=-label]")].map((each) => each.textContent);
    await click(() => document.querySelector("[aria-label=Undo]"));
    return labels;
}"""


def _letters(text):
    return "".join(filter(str.isalnum, text)).lower()


def test_the_inputs_and_triggers_of_a_template_are_edited_by_form(site, visit):
    editor = editor_of(site, visit, "own")
    forms, keyboard = editor.forms, editor.page.keyboard
    forms.get_by_role("tab", name="Template").click()
    editor.field("Name").fill(MARKUP)
    for key in ("gone", "count"):
        editor.button("Add to Inputs").click()
        keyboard.type(key)
    editor.button("Remove Inputs 1").click()
    forms.get_by_label("Type").select_option(label="number")
    editor.field("Default").fill("2")

    for place, form in enumerate(["By hand", "On a schedule", "On an event", "From a webhook"], 1):
        editor.button("Add to Triggers").click()
        forms.get_by_label(f"Form of Triggers {place}").select_option(label=form)
    forms.get_by_label("Event", exact=True).select_option(label="PrMerged")
    editor.field("Schedule").fill("soon")
    expect(forms.get_by_role("group", name="Triggers", exact=True)).to_contain_text("soon")
    editor.visit.audit()
    editor.field("Schedule").fill("0 3 1 1 *")
    editor.field("Secret env").fill("HOOK")
    editor.save_as(2)
    assert source_of(site, "own") == (
        f"name: '{MARKUP}'\ninputs:\n  - key: count\n    type: number\n    default: 2\n"
        "triggers:\n  - manual\n  - schedule: 0 3 1 1 *\n  - event: PrMerged\n  - webhook:\n      secretEnv: HOOK\n"
        + START
    )


def test_steps_are_added_named_wired_and_removed_without_a_mouse(site, visit):
    editor = editor_of(site, visit, "keys")
    page, keyboard = editor.page, editor.page.keyboard

    def tab_to(target, key="Tab"):
        expect(target).to_be_visible()
        for _ in range(40):
            if target.evaluate("each => each === document.activeElement"):
                return
            keyboard.press(key)
        pytest.fail(f"{key} does not reach {target}")

    def enter(text):
        keyboard.insert_text(text)
        keyboard.press("Enter")

    def add(search, name):
        tab_to(editor.forms.get_by_role("tab", selected=True), "Shift+Tab")
        keyboard.press("Home")
        tab_to(editor.forms.get_by_role("combobox"))
        expect(editor.forms.get_by_role("option").first).to_be_visible()
        enter(search)
        enter(name)
        expect(editor.node(name)).to_be_visible()

    add("approval", "ask")
    tab_to(editor.forms.get_by_label("Runs after 1"))
    enter("nobody")
    expect(editor.forms.get_by_role("alert")).to_have_text('No other step here has the id "nobody".')
    keyboard.press("Escape")
    enter("build")
    expect(editor.edge("build", "ask")).to_be_attached()
    add("wait", "rest")
    tab_to(editor.forms.get_by_label("Runs after 2"))
    offered = page.evaluate("[...document.activeElement.list.options].map((each) => each.value)")
    assert offered == ["build", "ask.approved", "ask.rejected"]
    enter("ask.rejected")
    tab_to(editor.button("Remove the edge from ask"), "Shift+Tab")
    keyboard.press("Enter")
    add("wait", "gone")
    tab_to(editor.button("Remove the step"), "Shift+Tab")
    keyboard.press("Enter")
    expect(editor.forms.get_by_role("tab", name="Step")).to_be_focused()
    editor.save_as(2)
    assert source_of(site, "keys") == START + (
        "  - id: ask\n    after: build\n    bodyKey: human.gate\n"
        "  - id: rest\n    after: [ask.rejected]\n    wait: 10m\n"
    )
