"""The spend report."""

from datetime import date
from typing import Annotated

from fastapi import Query

from stepwell.app.views import usage_json
from stepwell.core.durations import as_datetime
from stepwell.server.answers import Cost
from stepwell.server.routing import ChosenRuntime, ChosenWorkspace, api_router

router = api_router("spend")


class DaySpend(Cost):
    day: date


class TemplateSpend(Cost):
    template_id: str


class AgentSpend(Cost):
    agent_id: str


class SpendReport(Cost):
    since: date
    until: date
    days: list[DaySpend]
    templates: list[TemplateSpend]
    agents: list[AgentSpend]


class SpendToday(DaySpend):
    daily_budget_usd: float | None
    """Null if the workspace has none."""


@router.get("/spend")
async def get_spend(
    workspace: ChosenWorkspace,
    since: Annotated[date | None, Query(description="The first day. Default: 30 days in all.")] = None,
    until: Annotated[date | None, Query(description="The last day. Default: today, in UTC.")] = None,
) -> SpendReport:
    """By day, template and agent, pruned runs included."""
    return SpendReport.of(await workspace.spend.report(since=since, until=until))


@router.get("/spend/today")
async def get_spend_today(workspace: ChosenWorkspace, runtime: ChosenRuntime) -> SpendToday:
    """What counts against the daily budget: the spend of the server's present day, in UTC."""
    today = as_datetime(runtime.clock.now()).date()
    spent = usage_json((await workspace.spend.report(since=today, until=today)).total)
    return SpendToday.model_validate({"day": today, "dailyBudgetUsd": runtime.config.daily_budget_usd, **spent})
