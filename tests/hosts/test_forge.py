import asyncio

import pytest

from stepwell.app.pull_polling import PullPoller
from stepwell.core.errors import ConflictError
from stepwell.domain.reviews import ReviewDraft

pytestmark = pytest.mark.anyio


@pytest.fixture(autouse=True)
def _on_the_forge(one, two, github, url):
    for host in (one, two):
        host.environment["GITHUB_TOKEN"] = github.token
        host.configure(database=url, github=github.config)


async def test_a_review_that_two_hosts_publish_at_once_is_posted_once(one, two, github):
    pull, run = github.repo.open_pull(), await one.run({"id": "a", "script": "true"})
    draft = ReviewDraft("A change", "acme/widgets", pull.number, "comment", [], "Looks fine.")
    await one.runtime.stores.reviews.keep(run.id, "key", draft, 0)
    both = await asyncio.gather(
        *(host.workspace.reviews.publish(run.id) for host in (one, two)), return_exceptions=True
    )
    assert sorted(isinstance(each, ConflictError) for each in both) == [False, True]
    assert len(pull.posted) == 1
    assert not [*one.data.glob("runs/*"), *two.data.glob("runs/*")]


async def test_a_host_without_the_origin_leaves_its_watch_and_a_removal_ends_one(one, two, github, sql):
    github.repo.clone(one.folder.parent / "widgets")
    one.git("remote", "add", "origin", one.at(one.folder.parent / "widgets")("remote", "get-url", "origin"))
    await one.workspace.repos.add(github.add_repo("acme/other").clone(one.folder.parent / "other"))
    for host in (one, two):
        await PullPoller(host.runtime).look()
    assert sql("SELECT repo FROM pull_watches ORDER BY repo") == ["acme/other", "acme/widgets"]
    await two.workspace.repos.remove("other")
    assert sql("SELECT repo FROM pull_watches") == ["acme/widgets"]
