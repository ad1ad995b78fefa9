"""A workspace with a real server, and agents that are stand-ins."""

import textwrap
from contextlib import ExitStack

from tests.support.cli import Cli, wait_until
from tests.support.office import Office
from tests.support.server import Server


class Site:
    def __init__(self, folder, *, env=None, **settings):
        """`settings` go into stepwell.yaml. The agents are those of `Office`."""
        for name in ("workspace", "home"):
            (folder / name).mkdir()
        self._stack, self._env = ExitStack(), env
        self.cli = Cli(folder / "workspace", folder / "home")
        self.office = self._stack.enter_context(Office(self.cli))
        self._stack.callback(self.cli.close)
        self.office.configure(**settings)
        self.server = Server(self.cli, env=env)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.server.close()
        self._stack.close()

    def start_again(self):
        """On the same port, after `server.kill()` or `server.stop()`."""
        self.server.close()
        self.server = Server(self.cli, "--port", self.server.port, env=self._env)

    def call(self, method, path, body=None, **query):
        response = self.server.client.request(method, f"/api/v1{path}", json=body, params=query or None)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def apply(self, template_id, text):
        self.call("POST", "/templates", {"templates": [_file(template_id, text)]})

    def start(self, template_id, text=None, **inputs):
        """Starts a stored template, or a text that is stored with the run alone. Gives the run's id."""
        template = {"templateId": template_id} if text is None else {"template": _file(template_id, text)}
        return self.call("POST", "/runs", template | {"inputs": inputs})["id"]

    def run(self, template_id, text=None, *, until="completed", **inputs):
        run_id = self.start(template_id, text, **inputs)
        self.wait_for(run_id, until)
        return run_id

    def wait_for(self, run_id, status):
        def if_there():
            run = self.call("GET", f"/runs/{run_id}")
            assert run["status"] == status or not run["finishedAt"], run
            return run if run["status"] == status else None

        return wait_until(if_there, f"run {run_id} to be {status}")


def _file(template_id, text):
    return {"source": textwrap.dedent(text).removeprefix("\n"), "file": f"{template_id}.yaml"}
