"""The tools, through the SDK's client, in this process."""

import asyncio
import io
import json

import jsonschema
import pytest
from mcp import Client

from stepwell.mcp.bounds import PAGE_CHARACTERS
from stepwell.mcp.launching import Launcher, Rights
from stepwell.mcp.server import StepwellServer, serve
from stepwell.mcp.wire import Wire

SECRET = "hunter2-hunter2"
ANY = Rights(may_start_any=True)


class Caller:
    def __init__(self, client, workspace, launcher):
        self.client, self.workspace, self.launcher = client, workspace, launcher

    async def __call__(self, tool, **arguments):
        result = await self._bounded(tool, arguments)
        assert not result.is_error, result.content
        return result.structured_content

    async def refusal(self, tool, **arguments):
        result = await self._bounded(tool, arguments)
        assert result.is_error
        return result.content[0].text

    async def _bounded(self, tool, arguments):
        result = await self.client.call_tool(tool, arguments)
        assert len(result.content[0].text) < 1.5 * PAGE_CHARACTERS
        assert SECRET[:6] not in result.content[0].text
        return result


@pytest.fixture
def session(office):
    def within(script, rights=ANY):
        async def connect(workspace):
            launcher = Launcher(workspace, rights)
            async with Client(StepwellServer(workspace, launcher)) as client:
                await script(Caller(client, workspace, launcher))

        office.do(connect, DEPLOY_TOKEN=SECRET)

    return within


@pytest.mark.own_database
def test_reading_makes_no_database_and_a_read_only_server_starts_nothing(session, cli):
    async def script(call):
        assert (await call("list_runs"))["runs"] == []
        assert "steps:" in (await call("get_template", template="pr_review"))["text"]
        assert "there is no run" in await call.refusal("get_run", run="last")
        assert 'no tool "start_run"' in await call.refusal("start_run", template="pr_review")

    session(script, Rights(may_start=False))
    assert not (cli.folder / ".stepwell").exists()


def test_validation_gives_lines_and_fixes_and_reads_only_templates_of_the_workspace(session, cli, tmp_path):
    (tmp_path / "outside.yaml").write_text("private: words")
    (cli.folder / "link.yaml").symlink_to(tmp_path / "outside.yaml")
    cli.write(".env", "private=words")
    (cli.folder / "saved.yaml").write_bytes(b"\xef\xbb\xbfsteps:\r\n  - {id: a, set: 1}\r\n")

    async def script(call):
        checked = await call("validate_template", text="steps:\n  - {id: a, scrpt: x}")
        assert not checked["isValid"]
        assert any(each["line"] == 2 and '"script"' in each["message"] for each in checked["problems"])
        assert await call("validate_template", file="saved.yaml") == {
            "isValid": True,
            "problems": [],
            "nextOffset": None,
        }
        for file in ("../outside.yaml", str(tmp_path / "outside.yaml"), "link.yaml", ".env"):
            assert "Give its text" in await call.refusal("validate_template", file=file)
        for file in ("gone.yaml", "a\0.yaml", "a" * 5000 + ".yaml"):
            assert "no such file" in await call.refusal("validate_template", file=file)
        assert "exactly one" in await call.refusal("validate_template")
        assert not (await call("validate_template", text=f"{SECRET}: 1"))["isValid"]

    session(script)


def test_each_part_of_the_schema_stands_alone(session):
    async def script(call):
        common = await call("get_template_schema")
        validator = jsonschema.Draft202012Validator(common["jsonSchema"])
        assert validator.is_valid({"inputs": [{"key": "a"}], "steps": [{"id": "a", "script": "x", "retryPolicy": {}}]})
        assert not validator.is_valid({"steps": [{"id": "a", "scrpt": "x"}]})
        assert "pipeline.condition" in common["bodyKeys"]
        part = (await call("get_template_schema", body="pipeline.condition"))["jsonSchema"]
        assert part["properties"]["extras"]["properties"]
        assert "Predicate" in part["$defs"]
        assert 'Did you mean "human.gate"' in await call.refusal("get_template_schema", body="human.gat")

    session(script)


def test_only_what_a_person_could_start_is_started(session, office):
    office.apply("{id: hook, triggers: [webhook], steps: [{id: a, set: 1}]}")
    office.apply("{id: dormant, isEnabled: false, steps: [{id: a, set: 1}]}")
    office.apply("{id: t, inputs: [{key: name, default: x}], steps: [{id: a, set: 1}]}")

    async def script(call):
        listed = {each["id"]: each["canStart"] for each in (await call("list_templates"))["templates"]}
        assert (listed["hook"], listed["dormant"], listed["t"]) == (False, False, True)
        assert "no manual trigger" in await call.refusal("start_run", template="hook")
        assert "disabled" in await call.refusal("start_run", template="dormant")
        assert 'Did you mean "name"' in await call.refusal("start_run", template="t", inputs={"nme": 1})
        assert 'Did you mean "inputs"' in await call.refusal("start_run", template="t", input={"name": 1})
        assert "wait: Input should be less" in await call.refusal("start_run", template="t", wait=600)
        assert (await call("list_runs"))["runs"] == []

    session(script, Rights())


@pytest.mark.parametrize(("own", "cap", "asked"), [(0.01, None, None), (0.01, 5, None), (5, 0.01, None), (5, 4, 0.01)])
def test_the_lowest_budget_holds_and_cannot_be_raised(session, office, own, cap, asked):
    office.apply(f"{{id: t, budgetUsd: {own}, steps: [{{id: a, prompt: x}}, {{id: b, after: a, prompt: y}}]}}")

    async def script(call):
        assert "only a person can raise" in await call.refusal("start_run", template="t", budget=4.5)
        run = await call("start_run", template="t", budget=asked, wait=50)
        assert (run["status"], run["costUsd"]) == ("suspended", 0.01)

    session(script, Rights(budget_usd=cap))


def test_huge_logs_and_values_come_a_page_at_a_time(session):
    text = """
        steps:
          - {id: loud, script: "yes 0123456789é | head -c 30000000 >&2 || true; echo the end >&2"}
          - {id: big, script: seq 9000}
          - {id: map, set: {files: [a, "{{given}}"]}}
    """

    async def script(call):
        run = await call("start_draft", text=text, inputs={"given": "x" * 1325 + SECRET}, wait=50)
        assert {each["key"]: each["isCut"] for each in run["outputs"]}["big"]
        first = await call("get_logs", run="last", step="loud")
        second = await call("get_logs", run="last", step="loud", offset=first["nextOffset"])
        assert first["text"] + second["text"] == ("0123456789é\n" * 3000)[: 2 * PAGE_CHARACTERS]
        end = await call("get_logs", run="last", step="loud", offset=-8)
        assert (end["text"], end["hasMore"]) == ("the end\n", False)
        assert (await call("get_logs", run="last", step="loud", offset=end["nextOffset"]))["text"] == ""
        pages = [await call("get_value", run="last", step="big")]
        while pages[-1]["hasMore"]:
            pages.append(await call("get_value", run="last", step="big", offset=pages[-1]["nextOffset"]))
        assert "".join(page["text"] for page in pages).split() == [str(n) for n in range(1, 9001)]
        assert (await call("get_value", run="last", keys=["map", "files", 0]))["text"] == "a"
        assert (await call("get_value", run="last", part="inputs", keys=["given"], offset=-4))["text"] == "x***"
        assert 'Did you mean "files"' in await call.refusal("get_value", run="last", step="map", keys=["file"])

    session(script)


def test_steps_and_runs_are_paged(session):
    steps = [{"id": f"s{n}", "set": n} for n in range(200)]

    async def script(call):
        pages = [await call("start_draft", text=json.dumps({"steps": steps}), wait=50)]
        while (offset := pages[-1]["nextOffset"]) is not None:
            pages.append(await call("get_run", run="last", offset=offset))
        assert len(pages) > 1
        assert [step["id"] for page in pages for step in page["steps"]] == [step["id"] for step in steps]
        failed = await call("start_draft", text="steps: [{id: a, script: echo sorry >&2; exit 3}]", wait=50)
        assert "sorry" in (await call("get_value", run="last", step="a", part="error"))["text"]
        assert "has no output" in await call.refusal("get_value", run="last", step="a")
        newest = await call("list_runs", limit=1)
        older = await call("list_runs", limit=1, offset=newest["nextOffset"])
        assert [page["runs"][0]["id"] for page in (newest, older)] == [failed["id"], pages[0]["id"]]
        assert older["nextOffset"] is None
        assert (await call("list_runs", status="failed"))["runs"] == newest["runs"]

    session(script)


def test_a_wait_ends_at_its_time_and_an_answered_run_goes_on_unasked(session, monkeypatch):
    monkeypatch.setattr("stepwell.mcp.launching._POLL_MS", 10)

    async def script(call):
        slow = await call("start_draft", text="steps: [{id: a, script: sleep 600}]", wait=0.01)
        assert slow["status"] == "running"
        keeper = asyncio.create_task(call.launcher.keep_runs_going())
        run = await call("start_draft", text="steps: [{id: ok, bodyKey: human.gate, prompt: Go}]", wait=50)
        ended = asyncio.Event()
        with call.workspace.runs.watching(lambda progress: progress.run.status == "completed" and ended.set()):
            await call.workspace.gates.approve(run["id"], "ok")
            await asyncio.wait_for(ended.wait(), 120)
        keeper.cancel()

    session(script)


def test_a_broken_configuration_is_a_refusal_with_its_place(session, cli):
    cli.write("stepwell.yaml", "plugin: []")

    async def script(call):
        assert "stepwell.yaml:1" in await call.refusal("validate_template", text="steps: []")

    session(script)


def test_the_server_ends_when_its_client_goes(office):
    sent = []
    wire = Wire(io.BytesIO(b"\xff\n"), sent.append)
    office.do(lambda workspace: asyncio.wait_for(serve(workspace, Rights(), wire), 120))
    assert all("error" in json.loads(line) for line in sent)
