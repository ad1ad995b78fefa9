import pytest

from stepwell.adapters import step_logs
from stepwell.app.steps.logs import StoredLog
from stepwell.app.steps.places import at_step
from stepwell.app.steps.transcripts import read_entries
from stepwell.core import limits
from tests.spaces.project import inside, opening
from tests.support.model_stand_in import Answer, ModelStandIn

pytestmark = pytest.mark.anyio


async def transcript(host, run_id, step):
    def entries(place):
        return read_entries(StoredLog.transcript_of(host.runtime, place), 0, 100).items

    return await at_step(host.runtime, run_id, step, entries)


async def test_logs_and_transcripts_read_the_same_after_a_move_and_the_files_have_their_home(
    one, two, url, monkeypatch
):
    monkeypatch.setattr(limits, "LOG_END_BYTES", 4096)
    monkeypatch.setattr(step_logs, "_PIECE_BYTES", 1024)
    with ModelStandIn() as model:
        model.otherwise = lambda _: Answer("Hello from the model")
        agents = {"default": {"model": "any", "baseUrl": model.base_url}}
        one.configure(agents=agents)
        ask = {"id": "ask", "prompt": "Say hello."}
        items = {"id": "each", "forEach": "{{n}}", "script": "seq {{item}} >&2"}
        talked = await one.run(ask, items, n=[0, 3, 5000])
        assert talked.status == "completed", talked.error
        filed = await one.run({"id": "group", "steps": [{"id": "a", "script": "touch {{$run.dir}}/file"}]})
        spaced = await one.run(opening(["."]), inside("a", script="true"))
        log, entries = await one.log(talked.id), await transcript(one, talked.id, "ask")
        assert "bytes left out" in log
        assert entries[-1]["text"] == "Hello from the model"
        await one.close()
        await one.workspace.upkeep.migrate(url)
        await one.close()

        assert (await two.log(talked.id), await transcript(two, talked.id, "ask")) == (log, entries)
        one.configure(agents=agents, database=url)
        homes = [await two.runtime.stores.homes.host_of_run(run.id) for run in (talked, filed, spaced)]
        assert homes == [None, one.name, one.name]
        assert (await two.workspace.spaces.get(spaced.state["space"])).host == one.name

        again = await one.run(ask)
        assert [each["text"] for each in await transcript(two, again.id, "ask")] == [each["text"] for each in entries]
