"""Gives the built-in bodies their ports."""

from functools import partial
from pathlib import Path

from stepwell.adapters.agents.dispatcher import AgentDispatcher
from stepwell.adapters.bash import Bash
from stepwell.app.auditing import wired_audit_bodies
from stepwell.app.budgeting import Budgeting
from stepwell.app.cleaning import wired_cleanup_bodies
from stepwell.app.code_indexing import wired_code_bodies
from stepwell.app.code_views import CodeViews
from stepwell.app.config import WorkspaceConfig
from stepwell.app.forge import wired_forge_bodies
from stepwell.app.meeting_notes import wired_meeting_bodies
from stepwell.app.messaging import Messaging
from stepwell.app.notebook import Notebook
from stepwell.app.notifying import Notifier
from stepwell.app.planning import wired_plan_bodies
from stepwell.app.releasing import wired_release_bodies
from stepwell.app.reviewing import wired_review_bodies
from stepwell.app.runtime import BuiltIns, Runtime
from stepwell.app.skill_scanning import wired_skill_bodies
from stepwell.app.ticketing import Ticketing
from stepwell.app.waiting import wired_wait_bodies
from stepwell.bodies.agents.consulting import Consultant
from stepwell.bodies.agents.prompt import prompt_agent_body
from stepwell.bodies.agents.team import team_dispatch_body
from stepwell.bodies.basics import SET, TRIGGER
from stepwell.bodies.call_pipeline import call_pipeline_body
from stepwell.bodies.condition import CONDITION
from stepwell.bodies.gate import gate_body
from stepwell.bodies.group import GROUP
from stepwell.bodies.messaging import messaging_bodies
from stepwell.bodies.script import script_body
from stepwell.bodies.tickets import ticket_bodies
from stepwell.core.definition import StepDefinition
from stepwell.core.placeholders import TemplateRenderer
from stepwell.domain.messaging import MessagingPort
from stepwell.domain.spaces import space_named
from stepwell.engine.registry import PipelineBodyRegistry


def wire(runtime: Runtime, config: WorkspaceConfig) -> BuiltIns:
    """Opens nothing: each port reaches for the database when it is first used."""
    shell = Bash(runtime.environment, runtime.presence)
    agents = AgentDispatcher(config.agents, runtime.environment, runtime.presence, shell, CodeViews(runtime))
    messaging, notifier = Messaging(runtime), Notifier(runtime)
    consultant = Consultant(agents, messaging, Budgeting(runtime), Notebook(runtime))
    registry = PipelineBodyRegistry(runs_elsewhere=config.temporal is not None)
    for built_in in (
        TRIGGER,
        script_body(shell, runtime.environment),
        prompt_agent_body(consultant),
        team_dispatch_body(consultant, config.teams),
        gate_body(consultant, notifier),
        CONDITION,
        SET,
        GROUP,
        *wired_wait_bodies(runtime),
        call_pipeline_body(runtime.startable, registry),
        *messaging_bodies(messaging, notifier),
        *ticket_bodies(Ticketing(runtime)),
        *wired_forge_bodies(runtime),
        *wired_review_bodies(runtime),
        *wired_code_bodies(runtime),
        *wired_skill_bodies(runtime),
        *wired_meeting_bodies(runtime),
        *wired_cleanup_bodies(runtime),
        *wired_audit_bodies(runtime),
        *wired_release_bodies(runtime),
        *wired_plan_bodies(runtime),
    ):
        registry.add(built_in)
    return BuiltIns(registry, agents, partial(_space_folder, messaging))


def _space_folder(messaging: MessagingPort, step: StepDefinition, renderer: TemplateRenderer) -> Path | None:
    space_id = space_named(step, renderer)
    return None if space_id is None else messaging.folder_of(space_id)
