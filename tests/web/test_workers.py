"""The page on a workspace whose steps run on workers."""

from contextlib import closing

from playwright.sync_api import expect

from tests.support.cluster import Cluster
from tests.support.server import Server

TEMPLATE = """
steps:
  - {id: ok, bodyKey: human.gate, prompt: "Train?"}
  - {id: sets, after: ok, set: [1, 2, 3, 4, 5]}
  - {id: train, after: ok, queue: gpu, script: echo trained}
  - {id: score, after: sets, queue: gpu, forEach: sets, script: "echo {{item}}"}
"""


def test_a_run_says_which_worker_it_waits_for_and_goes_on_when_that_comes(tmp_path, temporal, visit):
    with Cluster(tmp_path, temporal) as cluster, closing(Server(cluster.cli)) as server:
        start = {"template": {"source": TEMPLATE, "file": "train.yaml"}}
        run_id = server.client.post("/api/v1/runs", json=start).json()["id"]
        person = visit(server, f"/runs/{run_id}")
        page = person.page
        notices, train = page.get_by_role("region", name="Notices"), page.locator('[data-step="train"]')
        expect(notices).to_contain_text("The run has not been taken up: it waits for a worker")

        (worker,) = cluster.work("a")
        approve = notices.get_by_role("button", name="Approve")
        expect(approve).to_be_visible()
        expect(notices).not_to_contain_text("worker")
        worker.stop()
        approve.click()
        expect(notices.locator("code")).to_have_text(["stepwell worker"])

        cluster.work("a")
        expect(notices).to_contain_text("train (and 5 more) has not been taken up")
        expect(notices).to_contain_text('it waits for a worker of the queue "gpu"')
        expect(notices.locator("code")).to_have_text(["stepwell worker --queue gpu"])
        train.get_by_role("button", name="train, Waits for a worker").click()
        expect(page.get_by_text("Waits for a worker", exact=True)).to_have_count(2)
        person.audit()

        cluster.work("a", queues=["gpu"])
        expect(train).to_have_attribute("data-status", "completed")
        expect(page.get_by_text("has not been taken up")).to_have_count(0)
        assert server.ended(run_id)["status"] == "completed"
        page.close()
