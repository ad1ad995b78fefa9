"""A worker of today must be able to take up any workflow that an earlier one began."""

import asyncio

import pytest
from temporalio import workflow
from temporalio.client import WorkflowHistory
from temporalio.converter import DataConverter
from temporalio.worker import Replayer, UnsandboxedWorkflowRunner

from stepwell.cluster.errand import ErrandWorkflow
from stepwell.cluster.messages import RUN, Turn
from stepwell.cluster.workflow import RunWorkflow
from tests.cluster.record import RECORDED

FILES = sorted(RECORDED.glob("*/*.json"))


@workflow.defn(name=RUN, sandboxed=False)
class CarelesslyChanged(RunWorkflow):
    @workflow.run
    async def run(self, run_id: str) -> None:
        await workflow.sleep(1)
        await super().run(run_id)


def replay(definition, file):
    replayer = Replayer(workflows=[definition, ErrandWorkflow], workflow_runner=UnsandboxedWorkflowRunner())
    asyncio.run(replayer.replay_workflow(WorkflowHistory.from_json(file.stem, file.read_text())))


@pytest.mark.parametrize("file", FILES, ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_a_recorded_history_replays(file):
    replay(RunWorkflow, file)


def test_a_change_that_would_strand_a_run_is_noticed():
    with pytest.raises(workflow.NondeterminismError):
        replay(CarelesslyChanged, FILES[0])


def test_the_recordings_hold_all_that_the_workflow_can_ask_for():
    text = "".join(file.read_text() for file in FILES)
    signs = [
        "TIMER_FIRED",
        "TIMER_CANCELED",
        "ACTIVITY_TASK_CANCEL_REQUESTED",
        "CONTINUED_AS_NEW",
        "TIMEOUT_TYPE_HEARTBEAT",
    ]
    signs += [
        "TIMEOUT_TYPE_SCHEDULE_TO_START",
        '{"name":"stepwell.ping"}',
        '{"name":"stepwell.turn"}',
        "stepwell.errand",
    ]
    assert [sign for sign in signs if sign not in text] == []


def test_an_older_worker_reads_the_turn_of_a_newer_one():
    converter = DataConverter.default.payload_converter
    newer = converter.to_payloads([{"has_ended": True, "a_later_field": 1}])
    assert converter.from_payloads(newer, [Turn]) == [Turn(has_ended=True)]
