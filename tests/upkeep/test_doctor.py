import pytest


def troubles(cli, expect, **options):
    findings = cli("doctor", "--json", expect=expect, **options).json
    return {
        each["check"]: (each["status"], each["message"])
        for each in findings
        if each["status"] != "ok" and each["check"] != "disk"
    }


@pytest.mark.own_database
def test_an_empty_folder_is_healthy_and_stays_empty(cli):
    assert troubles(cli, 0) == {}
    assert list(cli.folder.iterdir()) == []


@pytest.mark.own_database
def test_it_names_a_missing_program_key_and_plugin_and_a_stalled_run(cli):
    cli("apply", cli.write("needy.yaml", "steps: [{id: a, bodyKey: acme.gone}]"))
    cli.run("steps: [{id: a, script: kill -9 $PPID}]", expect=-9)
    cli.write("stepwell.yaml", "agents: {default: {model: 'anthropic:any'}}")
    found = troubles(cli, 1, env={"PATH": str(cli.folder)})
    assert {check: status for check, (status, _) in found.items()} == {
        **dict.fromkeys(("programs", "agents"), "error"),
        **dict.fromkeys(("templates", "runs"), "warning"),
    }
    assert "ANTHROPIC_API_KEY" in found["agents"][1]
    assert "acme.gone" in found["templates"][1]
    assert "stepwell resume" in found["runs"][1]


@pytest.mark.own_database
def test_a_broken_configuration_is_reported_once_and_the_rest_is_still_checked(cli):
    cli.write("stepwell.yaml", "plugin: [x.py]")
    found = troubles(cli, 1)
    assert 'Did you mean "plugins"?' in found.pop("configuration")[1]
    assert found == dict.fromkeys(
        ("agents", "templates"), ("warning", "not checked until the configuration is mended.")
    )


@pytest.mark.own_database
def test_it_finds_a_damaged_page(cli):
    cli.run("steps: [{id: a, script: seq 100000}]")
    with (cli.folder / ".stepwell/stepwell.db").open("r+b") as database:
        database.seek(-20 * 4096, 2)
        database.write(b"\xff" * 4096)
    status, message = troubles(cli, 1)["database"]
    assert (status, "from a backup" in message) == ("error", True)


def test_a_call_to_a_template_that_is_not_stored_is_foreseen(cli):
    calls = "steps: [{id: a, bodyKey: flow.callPipeline, extras: {templateId: absent}}]"
    assert "a step will fail if it is reached" in cli.run(calls, expect=1).json["warnings"][0]
    cli("apply", "t.yaml")
    assert '"t" calls absent' in cli("doctor", expect=None).stdout


def test_a_webhook_without_its_secret_is_foreseen(cli):
    cli("apply", cli.write("t.yaml", "triggers: [{webhook: {secretEnv: HOOK_SECRET}}]\nsteps: [{id: a, set: 1}]"))
    assert "while HOOK_SECRET is not set" in cli("doctor").stdout
    cli.environment["HOOK_SECRET"] = "0123456789"
    assert "HOOK_SECRET" not in cli("doctor").stdout
