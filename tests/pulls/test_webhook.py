import asyncio
import json
from datetime import timedelta

import pytest
from sqlalchemy import func, select

from stepwell import TemplateText
from stepwell.core.errors import StoreError
from stepwell.store.pulls import KEPT_MS
from stepwell.store.schema.pulls import pull_deliveries, pulls
from tests.pulls.deliveries import SECRET, Sender, as_published, delivery
from tests.support.github_repository import now
from tests.support.server import Server, signature
from tests.support.working import ended, published, working

pytestmark = pytest.mark.anyio

OUTSIDER = {"fork": "visitor/widgets", "author": "visitor", "association": "FIRST_TIME_CONTRIBUTOR"}


async def test_the_life_of_a_pull_request(opened, github):
    workspace = await opened()
    sender, pull = Sender(workspace), github.repo.open_pull(title="Naïve & 100%+", draft=True, **OUTSIDER)
    assert await sender.tell(pull, "opened", as_form=True) == (202, "published")
    pull.touch(draft=False)
    await sender.tell(pull, "ready_for_review")
    pull.approve(state="CHANGES_REQUESTED")
    assert await sender.tell(pull, "submitted") == (200, "ignored")
    pull.approve()
    await sender.tell(pull, "submitted")
    pull.close()
    await sender.tell(pull, "closed")
    pull.reopen()
    await sender.tell(pull, "reopened")
    pull.merge()
    answer = await sender.send(*delivery(pull, "closed"))

    assert answer.json() == {"outcome": "published", "events": ["PullRequestStatusChanged", "PrMerged"]}
    life = ["opened", "ExternalPrDetected", "PullRequestPublished", "approved", "closed", "reopened", "merged"]
    assert await published(workspace) == [f"1 {each}" for each in (*life, "PrMerged")]
    *_, first = await workspace.events.newest()
    repo = {"repo_full_name": "acme/widgets", "repo_owner": "acme", "repo_name": "widgets", "base_branch": "main"}
    facts = {"pr_number": 1, "pr_id": pull.id, "pr_title": "Naïve & 100%+", "author": "visitor", "status": "opened"}
    assert first.payload == {**repo, **facts, "workspace_id": first.payload["workspace_id"]}
    assert github.calls == []


async def test_who_is_an_outside_contributor(opened, github):
    workspace = await opened()
    sender = Sender(workspace)
    insiders = [{"association": each} for each in ("OWNER", "MEMBER", "COLLABORATOR")]
    insiders += [{"author": "updater[bot]"}, {"association": "CONTRIBUTOR", "fork": None}]
    for facts in ({"association": "NONE"}, {"association": "CONTRIBUTOR"}, *insiders):
        await sender.tell(github.repo.open_pull(**OUTSIDER | facts), "opened")
    outside = [each for each in await published(workspace) if "External" in each]
    assert outside == ["1 ExternalPrDetected", "2 ExternalPrDetected"]


async def test_a_delivery_counts_once_across_servers_and_a_late_one_not_at_all(opened, github):
    one, two = await opened(), await opened()
    pull = github.repo.open_pull(draft=True, **OUTSIDER)
    opening = delivery(pull, "opened")
    pull.close(now() + timedelta(seconds=1))
    closing = delivery(pull, "closed")

    assert (await Sender(one).send(*closing, key="k", secret="wrong")).status_code == 401
    answers = await asyncio.gather(*(Sender(each).send(*closing, key="k") for each in (one, two)))
    assert sorted(answer.json()["outcome"] for answer in answers) == ["duplicate", "published"]
    for again in (closing, opening):
        assert (await Sender(two).send(*again)).json()["outcome"] == "ignored"
    assert await published(one) == ["1 closed"]


async def test_what_is_refused_or_ignored_stores_nothing(opened, github, caplog):
    workspace = await opened()
    sender, (event, payload) = Sender(workspace), delivery(github.repo.open_pull(), "opened")

    for secret in (None, *["wrong"] * 20):
        assert (await sender.send(event, payload, secret=secret)).status_code == 401
    assert (await Sender(await opened(GITHUB_WEBHOOK_SECRET="")).send(event, payload)).status_code == 401
    unsigned, unset = caplog.messages
    assert "it is not signed" in unsigned
    assert "GITHUB_WEBHOOK_SECRET is not set" in unset

    assert (await sender.send(event, payload, method="PUT")).status_code == 405
    assert (await sender.send(event, payload, headers={"Content-Length": str(2**30)})).status_code == 413
    for other in (("ping", as_published("ping", {"zen": "Hello"})), (event, payload | {"action": ["labeled"]})):
        assert (await sender.send(*other)).json() == {"outcome": "ignored", "events": []}
    odd = [{"number": 2**70}, {"user": "x"}, {"created_at": "soon"}, {"title": None}]
    for body in (b"\xff", b"[]", {"action": "opened"}, *(payload | {"pull_request": payload[event] | o} for o in odd)):
        answer = await sender.send(event, body)
        assert (answer.status_code, answer.json()["outcome"]) == (422, "bad input")
    assert "pull_request.title" in answer.json()["detail"]
    assert await published(workspace) == []

    payload[event] |= {"body": "x" * 300_000, "title": "\ud800\0"}
    assert (await sender.send(event, payload)).status_code == 202


async def test_a_delivery_written_by_hand_needs_few_fields(opened):
    workspace = await opened()
    payload = {"action": "closed", "repository": {"full_name": "a/b"}, "pull_request": {"number": 7, "merged": True}}
    await Sender(workspace).send("pull_request", payload)
    assert await published(workspace) == ["7 merged", "7 PrMerged"]


@pytest.mark.own_database
async def test_workspaces_get_what_is_theirs(opened, github, tmp_path, monkeypatch):
    for name, settings in {"bare": {}, "apart": {"webhookSecretEnv": "OTHER_SECRET"}}.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "stepwell.yaml").write_text(json.dumps({"github": github.config | settings}))
    spaces = [await opened(), await opened(tmp_path / "bare"), await opened(tmp_path / "apart", OTHER_SECRET="other")]
    sender, elsewhere = Sender(*spaces), github.add_repo("acme/elsewhere")
    elsewhere.open_pull()

    await sender.tell(github.repo.open_pull(draft=True), "opened")
    with monkeypatch.context() as patch:
        patch.setattr(spaces[0]._runtime.stores.database, "write", _full_disk)
        assert await sender.tell(elsewhere.open_pull(draft=True), "opened", key="k") == (503, None)
    assert await published(spaces[1]) == ["2 opened"]
    assert await sender.tell(elsewhere.pulls[2], "opened", key="k") == (202, "published")
    await sender.tell(elsewhere.open_pull(draft=True), "opened", secret="other")

    assert [await published(each) for each in spaces] == [["1 opened", "2 opened"], ["2 opened"], ["3 opened"]]


async def _full_disk(_):
    raise StoreError("the disk is full")


@pytest.mark.parametrize("is_early", [True, False])
async def test_a_pull_request_that_a_step_opens_is_published_once(opened, github, is_early):
    workspace, loop = await opened(), asyncio.get_running_loop()
    sender = Sender(workspace)
    steps = """
    steps:
      - {id: space, bodyKey: messaging.createSpace, repoIds: ., extras: {branch: work}}
      - {id: edit, after: space, script: echo new > new.txt, extras: {spaceId: "{{space}}"}}
      - {id: open, after: edit, bodyKey: forge.openPr, extras: {spaceId: "{{space}}", title: Work}}
    """

    def deliver_meanwhile():
        """The stand-in has made the pull request, and the step has yet to hear of it."""
        pull = github.repo.add_pull("Work", "work", "main", github.repo.branches["work"], head_repo="acme/widgets")
        asyncio.run_coroutine_threadsafe(sender.tell(pull, "opened"), loop).result()

    if is_early:
        github.fail("pulls/create", deliver_meanwhile)
    run = await workspace.run(TemplateText(steps, "t.yaml"))
    assert run.status == "completed", run.error
    await sender.tell(github.repo.pulls[1], "opened")
    assert sorted(await published(workspace)) == ["1 PullRequestPublished", "1 opened"]


async def test_old_records_are_forgotten(opened, github, monkeypatch):
    workspace = await opened()
    sender, runtime = Sender(workspace), workspace._runtime
    await sender.tell(github.repo.open_pull(), "opened")
    later = runtime.clock.now() + KEPT_MS + 1
    monkeypatch.setattr(runtime.clock, "now", lambda: later)
    await sender.tell(github.repo.open_pull(), "opened")
    counts = [select(func.count()).select_from(table) for table in (pulls, pull_deliveries)]
    assert await runtime.stores.database.read(lambda connection: [*map(connection.scalar, counts)]) == [1, 1]


async def test_the_real_server_greets_once_for_a_delivery_that_it_took_before_it_was_killed(opened, github, cli):
    workspace, pull = await opened(), github.repo.open_pull(**OUTSIDER)
    await workspace.templates.set_enabled("external_pr_welcome", True)
    body = json.dumps(delivery(pull, "opened")[1]).encode()
    headers = {
        "X-GitHub-Event": "pull_request",
        "X-GitHub-Delivery": "k",
        "X-Hub-Signature-256": signature(SECRET, body),
    }

    server = Server(cli)
    answer = server.anonymous.post("/webhooks/github", content=body, headers=headers)
    server.kill()
    server.close()

    assert answer.status_code == 202
    assert await Sender(workspace).tell(pull, "opened", key="k") == (200, "duplicate")
    async with working(workspace):
        await ended(workspace, "external_pr_welcome")
    assert len(pull.posted) == 1
