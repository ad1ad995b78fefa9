import pytest

from stepwell import StepwellError, TemplateText
from stepwell.app.shipped import Shipped
from tests.support.cli import REPOSITORY

ON = {"pr_review", "pr_merged_cleanup", "index_code", "skill_analysis", "meeting_summary"}
OFF = {
    *("external_pr_welcome", "cross_review", "ticket_to_pr", "pr_triage"),
    *("pre_merge_gate", "release_notes", "dep_audit", "pr_digest"),
}
EVENTS = {
    "pr_merged_cleanup": {"PullRequestStatusChanged", "TicketCompleted", "TicketCancelled", "SpaceDeleted", "schedule"},
    "index_code": {"RepoAdded"},
    "skill_analysis": {"SkillUpdated"},
    "meeting_summary": {"MeetingRecordingStopped"},
    "external_pr_welcome": {"ExternalPrDetected"},
    "ticket_to_pr": {"TicketAssigned"},
    "release_notes": {"PullRequestStatusChanged"},
    "dep_audit": {"schedule"},
    "pr_digest": {"schedule"},
}
OLD = "triggers: [manual, {event: PrMerged}, {schedule: '@daily'}]\nsteps: [{id: a, set: old}]"
NEW = "triggers: [manual, {event: RepoAdded}, {schedule: '@daily'}]\nsteps: [{id: a, set: new}]"


@pytest.fixture
def ship(monkeypatch):
    """Plays a version of Stepwell that ships these texts."""
    return lambda **sources: monkeypatch.setattr(Shipped, "sources", sources)


def switches(office):
    found = office.do(lambda w: w.triggers.all())
    return {(each.template_id, each.event_type): (each.enabled, each.template_enabled) for each in found}


def outcomes(office, **options):
    return {each.id: each.outcome for each in office.do(lambda w: w.templates.reseed(**options))}


@pytest.mark.own_database
def test_a_new_workspace_has_the_thirteen_and_reading_them_makes_no_database(office):
    before = (office.do(lambda w: w.templates.all()), switches(office))
    assert not (office.cli.folder / ".stepwell").exists()
    assert outcomes(office) == dict.fromkeys(ON | OFF, "added")
    summaries, triggers = office.do(lambda w: w.templates.all()), switches(office)
    assert (summaries, triggers) == before
    assert {each.id: (each.is_enabled, each.is_built_in) for each in summaries} == {
        name: (name in ON, True) for name in ON | OFF
    }
    assert triggers == {
        (name, event): (event != "schedule" or name == "pr_merged_cleanup", name in ON)
        for name in ON | OFF
        for event in EVENTS.get(name, set()) | ({"manual"} if name != "external_pr_welcome" else set())
    }


def test_each_is_valid_without_a_warning_and_described_in_the_docs(office):
    async def problems(workspace):
        texts = [TemplateText(await workspace.templates.export(name), f"{name}.yaml") for name in ON | OFF]
        return [str(problem) for text in texts for problem in workspace.templates.validate(text)]

    assert office.do(problems) == []
    page = (REPOSITORY / "docs/builtins.md").read_text()
    assert [name for name in ON | OFF if f"`{name}`" not in page] == []


def test_an_upgrade_updates_graphs_and_keeps_switches_and_every_trigger_row(office, ship):
    ship(pr_digest=OLD, pr_review=OLD)
    office.do(lambda w: w.templates.set_enabled("pr_digest", True))
    office.do(lambda w: w.templates.set_enabled("pr_review", False))
    office.do(lambda w: w.triggers.set_enabled("pr_digest", "schedule", True))
    office.do(lambda w: w.triggers.set_enabled("pr_review", "manual", False))
    before = switches(office)

    ship(pr_digest=NEW, pr_review=NEW)

    assert office.do(lambda w: w.run("pr_digest")).state == {"a": "new"}
    added = {("pr_digest", "RepoAdded"): (True, True), ("pr_review", "RepoAdded"): (True, False)}
    assert switches(office) == before | added
    assert office.do(lambda w: w._runtime.stores.triggers.armed("pr_digest", "PrMerged")).template.version == 2


def test_an_edited_built_in_is_kept_until_it_is_restored(office, ship):
    ship(pr_review=OLD)
    office.apply("{id: pr_review, steps: [{id: a, set: mine}]}")
    ship(pr_review=NEW)
    assert outcomes(office) == {"pr_review": "kept"}
    assert office.do(lambda w: w.run("pr_review")).state == {"a": "mine"}
    with pytest.raises(StepwellError, match='Did you mean "pr_review"'):
        outcomes(office, restore=["pr-review"])
    assert outcomes(office, restore=["pr_review"]) == {"pr_review": "updated"}
    assert office.do(lambda w: w.run("pr_review")).state == {"a": "new"}
    assert outcomes(office) == {"pr_review": "unchanged"}


def test_a_users_template_is_not_taken_over_by_a_later_built_in_of_its_name(office, ship):
    ship()
    office.apply(f"id: pr_merged_cleanup\n{OLD}")
    office.do(lambda w: w.triggers.set_enabled("pr_merged_cleanup", "schedule", False))
    ship(pr_merged_cleanup=NEW)
    assert outcomes(office) == {"pr_merged_cleanup": "kept"}
    assert [(each.version, each.is_built_in) for each in office.do(lambda w: w.templates.all())] == [(1, False)]
    assert switches(office)["pr_merged_cleanup", "schedule"] == (False, True)


@pytest.mark.parametrize("is_upgrade", [True, False])
def test_every_seeding_and_nothing_else_switches_the_daily_cleanup_on(office, ship, is_upgrade):
    ship(pr_merged_cleanup=OLD, dep_audit=OLD)
    office.do(lambda w: w.triggers.set_enabled("pr_merged_cleanup", "schedule", False))
    assert switches(office)["pr_merged_cleanup", "schedule"] == (False, True)
    if is_upgrade:
        ship(pr_merged_cleanup=OLD, dep_audit=NEW)
    else:
        assert office.do(lambda w: w.templates.reseed())
    due = {each.template_id for each in office.do(lambda w: w.triggers.all()) if each.next_fire_at}
    assert due == {"pr_merged_cleanup"}
