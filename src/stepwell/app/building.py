"""Builds steps in Python, with every key known to a type checker."""

from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict, Unpack

from pydantic.alias_generators import to_camel

from stepwell.core.definition import Repeat, StepDefinition, StepKind, StepRetryPolicy
from stepwell.core.reducers import StateReducer
from stepwell.core.values import Json


class StepKeys(TypedDict, total=False):
    after: str | Sequence[str]
    kind: StepKind
    body_key: str
    when: str
    output_key: str | None
    reducer: StateReducer
    output_schema: Mapping[str, Json]
    retry_policy: StepRetryPolicy
    continue_on_fail: bool
    timeout_ms: int
    label: str
    input_keys: str | Sequence[str]
    cwd: str
    queue: str
    for_each: str
    item_key: str
    concurrency: int
    repeat: Repeat
    steps: Sequence[StepDefinition]
    even_if_skipped: bool
    extras: Mapping[str, Json]
    # The keys of the built-in bodies.
    script: str
    env: Mapping[str, str]
    secrets: str | Sequence[str]
    ok_exit_codes: Sequence[int]
    prompt: str
    agent_id: str
    team_id: str
    dispatch_mode: Literal["allParallel", "manager"]
    repo_ids: str | list[str]
    if_: str
    switch: str
    set: Json
    wait: str | Mapping[str, Json]


def step(step_id: str, /, **keys: Unpack[StepKeys]) -> StepDefinition:
    """A step, with the keys of a template file in snake_case, and `if_` for `if`."""
    spelled = {to_camel(key.removesuffix("_")): value for key, value in keys.items()}
    return StepDefinition.model_validate({"id": step_id, **spelled})
