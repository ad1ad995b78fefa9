"""One served workspace, with a stand-in for GitHub, for the tests of the inbox, tickets and spaces."""

import json
import os

from tests.plans.scenes import PROPOSAL
from tests.support.github import GitHubStandIn
from tests.web.site import Site


class Desk(Site):
    def __init__(self, folder, github):
        super().__init__(folder, env={"GITHUB_TOKEN": github.token}, github=github.config)
        self.github = github
        github.repo.clone(self.cli.folder)

    def gate(self, name, prompt):
        steps = [{"id": "ok", "bodyKey": "human.gate", "prompt": prompt}]
        return self.run(name, json.dumps({"steps": steps}), until="suspended")

    def plan(self, goal, **more):
        return self.call("POST", "/plans", {"source": json.dumps({"goal": goal, **PROPOSAL, **more})})["id"]

    def review(self, title, findings):
        """Gives its run's id, and its pull request."""
        pull = self.github.repo.open_pull()
        return self.run("review", review_template(title, findings, pull.number)), pull


def review_template(title, findings, number):
    read = {"findings": {"qa": findings}, "change": {"head": "4f2a9c1d07be", "files": ["pay.py"]}}
    kept = {"review": "{{read}}", "title": title, "repo": "acme/widgets" if number else "", "number": number}
    steps = [
        {"id": "read", "bodyKey": "prReview.consolidate", "extras": read},
        {"id": "keep", "after": "read", "bodyKey": "prReview.draft", "extras": kept},
    ]
    return json.dumps({"steps": steps})


def open_desk(stack, folder):
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder / "home"), "GIT_CONFIG_NOSYSTEM": "1"}
    github = stack.enter_context(GitHubStandIn(folder / "github", environment).serving())
    return stack.enter_context(Desk(folder, github))


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def confirm(page, name):
    press(page.get_by_role("dialog"), name)


def poll_now(page):
    """A tab that comes back into view reads everything again, which saves waiting for the next poll."""
    page.evaluate("window.dispatchEvent(new Event('visibilitychange'))")
