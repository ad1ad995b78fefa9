import json
import os
import re
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

import pytest

from stepwell.cli.output import table
from tests.cli.scenes import FAILING, HELD, HELLO

NOISY = """
import atexit, os, subprocess, sys
import stepwell

print("on import")
atexit.register(print, "at exit")

@stepwell.body("acme.noisy")
def noisy(ctx):
    print("in the body", flush=True)
    print("past sys.stdout", file=sys.__stdout__, flush=True)
    subprocess.run(["echo", "in a child"], check=True)
    return 1
"""
TRICKY = "[red]x[/] :smile: \x1b]0;title\x07\x1b[2J\r\x9b\u202e"
SPELLED = r"[red]x[/] :smile: \x1b]0;title\x07\x1b[2J\r\x9b\u202e"


@contextmanager
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


def test_help_and_version(cli):
    overview = cli().stdout
    assert re.findall(r"^  ([a-z]+)  ", overview, re.M) == [
        *("run", "resume", "retry", "cancel", "fork", "plan", "gates", "approve", "reject"),
        *("runs", "show", "logs", "spend"),
        *("init", "validate", "test", "graph", "schema", "apply", "serve", "worker", "mcp", "emit"),
        *("prune", "backup", "migrate", "doctor", "templates", "triggers", "plans", "tickets", "spaces", "repos"),
        *("reviews", "code", "skills", "meetings"),
    ]
    assert "...\n" not in overview.partition("Commands:")[2]
    logs = cli("logs", "-h").stdout
    assert logs.startswith("Usage: stepwell logs [OPTIONS] RUN [STEP]\n")
    assert "<str>" not in logs
    assert cli("--version").stdout == f"stepwell {version('stepwell')}\n"
    assert cli("--version", "--json").json == {"version": version("stepwell")}


def test_what_a_plugin_prints_goes_to_stderr(cli):
    cli.write("noisy.py", NOISY)
    cli.write("stepwell.yaml", "plugins: [noisy.py]")
    result = cli.run("steps: [{id: a, bodyKey: acme.noisy}]")
    assert result.json["state"] == {"a": 1}
    assert {"on import", "in the body", "past sys.stdout", "in a child", "at exit"} <= set(result.stderr.splitlines())
    assert cli("validate", "t.yaml", "--json").json == []


@pytest.mark.parametrize(("template", "status"), [(HELLO, 0), (FAILING, 1)])
def test_a_closed_stdout_leaves_the_exit_status_alone(cli, template, status):
    with closed_pipe() as pipe:
        result = cli.run(template, stdout=pipe, expect=status)
    assert "cost $0.00" in result.stderr
    assert "pipe" not in result.stderr.lower()


def test_a_closed_stderr_stops_neither_a_run_nor_a_body_that_prints(cli):
    cli.write("p.py", "import stepwell\nprint(1)\n@stepwell.body('a.a')\ndef a(ctx):\n    print(2)\n    return 3")
    cli.write("stepwell.yaml", "plugins: [p.py]")
    with closed_pipe() as pipe:
        assert cli.run("steps: [{id: a, bodyKey: a.a}]", stderr=pipe).json["state"] == {"a": 3}
        assert "no run" in cli("show", "nope", "--json", stderr=pipe, expect=2).json["error"]


def test_streams_that_were_never_open(cli, api):
    cli.run(HELLO, preexec_fn=lambda: os.closerange(0, 3))
    assert api(lambda workspace: workspace.runs.get("last")).state == {"hello": "hi"}


def test_following_ends_when_its_reader_has_gone(cli):
    cli.write("t.yaml", HELD)
    driver = cli.start("run", "t.yaml")
    cli.wait_for_file("started")
    with closed_pipe() as pipe:
        assert cli("logs", "last", "-f", stdout=pipe).stderr == ""
    assert driver.poll() is None


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_stdout_is_a_failure_and_no_refusal(cli):
    with Path("/dev/full").open("w") as full:
        assert cli.run(HELLO, stdout=full, expect=1).stderr.endswith(
            "error: stdout: No space left on device. The command's work is done, but not printed.\n"
        )


def test_control_characters_and_markup_stay_text(cli):
    say = "printf %s {{text}}"
    steps = [{"id": "say", "script": say}, {"id": "fail", "script": f"{say} >&2; false", "continueOnFail": True}]
    cli.write("t.json", json.dumps({"id": TRICKY, "name": TRICKY, "steps": steps}))
    for command in (
        ("run", "t.json", "-i", f"text={TRICKY}"),
        ("show", "last"),
        ("logs", "last"),
        ("apply", "t.json"),
        ("show", TRICKY),
        ("runs", f"--{TRICKY}"),
    ):
        output = cli(*command, expect=None).output
        assert SPELLED in output.replace("\\x0d", "\\r"), command
        assert output.replace("\n", "").isprintable(), command
    as_json = cli("show", "last", "--json")
    assert as_json.stdout.rstrip().isprintable()
    assert as_json.json["state"]["say"] == TRICKY


def test_logs_drop_colours_unless_raw(cli, ran):
    ran(r"""steps: [{id: a, script: 'printf "\033[31mred\033[0m\n"'}]""")
    assert cli("logs", "last", "a").stdout == "red\n"
    assert cli("logs", "last", "a", "--raw").stdout == "\x1b[31mred\x1b[0m\n"


def test_an_ascii_terminal_gets_escapes_and_json_stays_utf_8(cli, ran):
    ran("steps: [{id: a, set: é}]")
    env = {"PYTHONIOENCODING": "ascii"}
    assert cli("show", "last", env=env).stdout.endswith("output: \\xe9\n")
    assert cli("show", "last", "--json", env=env).json["state"] == {"a": "é"}


def test_a_table_lines_up_wide_characters():
    assert table([("名前", "a"), ("abc", "b")]) == "名前  a\nabc   b"
