import jsonschema
import pytest

from tests.cli.scenes import HELLO, UNREGISTERED

WRONG = "steps:\n  - {id: approve, set: 1}\n  - {id: merge, after: aprove, set: 1}\n"


def own(listing):
    return [each for each in listing.json if not each["isBuiltIn"]]


def test_apply_makes_a_version_for_each_change(cli):
    cli.write("t.yaml", f"name: First\n{HELLO}")
    stored = {"id": "t", "name": "First", "isEnabled": True, "isBuiltIn": False, "version": 1, "description": None}
    assert cli("apply", "t.yaml", "--json").json == [stored]
    assert cli("apply", "t.yaml", "--json").json == [stored]
    source = f"# Why.\nname: Second\n{HELLO}\n"
    cli.write("t.yaml", source)
    assert cli("apply", "t.yaml").stdout == "TEMPLATE  VERSION  ENABLED  NAME\nt         2        yes      Second\n"
    assert own(cli("templates", "--json")) == [stored | {"name": "Second", "version": 2}]
    assert cli("templates", "export", "t").stdout == source
    assert cli("templates", "--json", "export", "t").json == {"id": "t", "source": source}
    assert cli("run", "t", "--json").json["templateVersion"] == 2


def test_apply_reads_a_file_once_and_gives_its_warnings(cli):
    process = cli.start("apply", "/dev/stdin", stdin=-1)
    stdout, stderr = process.communicate(f"id: piped\n{UNREGISTERED}")
    assert stdout.splitlines()[1].split() == ["piped", "1", "yes", "piped"]
    (warning,) = stderr.splitlines()
    assert warning.startswith("/dev/stdin:2: warning: ")


def test_apply_is_all_or_nothing(cli, applied):
    applied("t.yaml", HELLO)
    cli.write("t.yaml", f"name: Changed\n{HELLO}")
    cli.write("wrong.yaml", WRONG)
    cli.write("again/t.yaml", HELLO)
    assert cli("apply", "t.yaml", "wrong.yaml", expect=2).stderr.startswith("wrong.yaml:3: ")
    assert 'have the id "t"' in cli("apply", "t.yaml", "again/t.yaml", expect=2).stderr
    assert [(each["name"], each["version"]) for each in own(cli("templates", "list", "--json"))] == [("t", 1)]


def test_a_run_keeps_its_version(cli, applied):
    applied("t.yaml", "steps: [{id: a, script: test -e mended; echo old}]")
    cli("run", "t", expect=1)
    applied("t.yaml", "steps: [{id: a, script: echo new}]")
    cli.write("mended", "")
    run = cli("retry", "last", "--json").json
    assert (run["templateVersion"], run["state"]) == (1, {"a": "old"})


def test_running_a_file_changes_no_template(cli, applied):
    applied("t.yaml", HELLO)
    assert cli.run("steps: [{id: other, set: 1}]").json["state"] == {"other": 1}
    run = cli("run", "t", "--json").json
    assert (run["templateVersion"], run["state"]) == (1, {"hello": "hi"})


def test_a_disabled_template_is_refused(cli, applied, api):
    applied("t.yaml", HELLO)
    assert cli("templates", "disable", "t").stdout == "t is disabled\n"
    assert cli("run", "t", expect=2).stderr == (
        'error: template "t" is disabled. Switch it on with: stepwell templates enable t\n'
    )
    assert api(lambda workspace: workspace.runs.newest()) == []
    assert cli("templates", "enable", "t", "--json").json["isEnabled"] is True
    assert cli("run", "t").stdout == "hi\n"


def test_a_stored_template_needs_a_manual_trigger_whichever_start_it_enters_at(cli, applied):
    applied("t.yaml", f'triggers: [{{schedule: "0 9 * * *"}}]\n{HELLO}')
    assert "has no manual trigger" in cli("run", "t", expect=2).stderr
    assert "has no manual trigger" in cli("run", "t", "--as", "schedule", expect=2).stderr
    assert cli("run", "t.yaml", "--as", "schedule").stdout == "hi\n"


@pytest.mark.parametrize("command", [("run",), ("graph",), ("templates", "export")])
def test_an_unknown_template_gets_the_nearest(cli, applied, command):
    applied("review.yaml", HELLO)
    assert cli(*command, "reveiw", expect=2).stderr == (
        'error: there is no stored template "reveiw". Did you mean "review"?\n'
    )


def test_validate_reports_each_file_and_stores_nothing(cli):
    cli.write("good.yaml", HELLO)
    cli.write("odd.yaml", UNREGISTERED)
    cli.write("wrong.yaml", WRONG)
    good, odd = cli("validate", "good.yaml", "odd.yaml").stdout.splitlines()
    assert good == "good.yaml: ok"
    assert odd.startswith("odd.yaml:1: warning: ")
    cli("validate", "odd.yaml", "--strict", expect=2)
    assert cli("validate", "good.yaml", "--strict", "--json").json == []
    message = 'step "merge" waits for "aprove", which does not exist. Did you mean "approve"?'
    assert cli("validate", "wrong.yaml", "--json", expect=2).json == [
        {"severity": "error", "file": "wrong.yaml", "line": 3, "message": message}
    ]
    assert not (cli.folder / ".stepwell").exists()


def test_graph_draws_a_file_or_a_stored_template(cli, applied):
    applied("t.yaml", HELLO)
    chart = cli("graph", "t.yaml").stdout
    assert chart.startswith("flowchart ")
    assert "hello" in chart
    assert cli("graph", "t", "--json").json["mermaid"].strip() == chart.strip()


def test_schema_checks_a_template(cli):
    validator = jsonschema.Draft202012Validator(cli("schema").json)
    assert validator.is_valid({"steps": [{"id": "a", "script": "true"}]})
    assert not validator.is_valid({"stepz": []})


def test_init_replaces_no_file(cli):
    cli.write("stepwell.yaml", "# Mine.\n")
    assert cli("init", env={"STEPWELL_WORKSPACE": ""}).stdout.splitlines() == [
        "kept stepwell.yaml",
        "wrote pipelines/health.yaml",
        "Try it: stepwell run pipelines/health.yaml",
    ]
    assert [each["written"] for each in cli("init", "--json").json] == [False, False]
    assert cli.read("stepwell.yaml") == "# Mine.\n"


def test_init_elsewhere_gives_a_command_that_works_from_here(cli):
    assert cli("init", "--workspace", "new one").stdout.splitlines()[-1] == (
        "Try it: stepwell run 'new one/pipelines/health.yaml' --workspace 'new one'"
    )
    cli("run", "new one/pipelines/health.yaml", "--workspace", "new one")
    assert cli.read("new one/.stepwell/.gitignore") == "*\n"


def test_tests_beside_the_templates_are_passed_over(cli):
    files = cli.write("t.yaml", "steps: [{id: a, set: 1}]").name, cli.write("t.test.yaml", "stubs: {}").name
    assert cli("validate", *files).stdout == "t.yaml: ok\n"
    assert [each["id"] for each in cli("apply", *files, "--json").json] == ["t"]
    assert "is a test, not a template" in cli("validate", files[1], expect=2).stderr
