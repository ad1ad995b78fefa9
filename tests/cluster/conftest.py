import json

import pytest

from tests.support.cli import REPOSITORY
from tests.support.cluster import Cluster
from tests.support.model_stand_in import ModelStandIn

PLUGIN = f"""
import sys

sys.path.append({str(REPOSITORY)!r})
from tests.cluster.random_bodies import late, work
"""


@pytest.fixture(scope="package")
def model():
    with ModelStandIn() as model:
        yield model


@pytest.fixture(scope="package")
def fleet(tmp_path_factory, postgres, temporal, model):
    """A worker on each of the hosts a and b. Its commands are given on a third host, which has no worker and no key."""
    agent = {"model": "default", "baseUrl": model.base_url, "apiKeyEnv": "KEY", "price": {"input": 80, "output": 100}}
    settings = f"agents: {json.dumps({'default': agent})}\nplugins: [plugin.py]\nsuspendedStepTimeout: 3s\n"
    folder = tmp_path_factory.mktemp("fleet")
    with Cluster(folder, temporal, postgres.new_database(), settings, maxHistoryEvents=200) as cluster:
        cluster.write("plugin.py", PLUGIN)
        cluster.work("a", "b", env={"KEY": "only-workers-have-this"})
        cluster.cli = cluster.host("desk")
        yield cluster
