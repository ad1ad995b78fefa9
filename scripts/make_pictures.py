"""Makes the README's pictures from a real run. After `scripts/setup dev`: .venv/bin/python -m scripts.make_pictures"""

import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.support.browser import Visit, launch
from tests.support.cli import REPOSITORY, Cli
from tests.support.server import Server

PICTURES = REPOSITORY / "docs/pictures"
WINDOW = {"width": 1280, "height": 700}


def photograph(server: Server, run_id: str) -> None:
    with sync_playwright() as playwright, closing(launch(playwright)) as browser:
        for theme in ("light", "dark"):
            visit = Visit(browser, server, f"/runs/{run_id}?step=hotspots", viewport=WINDOW, color_scheme=theme)
            expect(visit.page.locator('[data-step="report"]')).to_be_in_viewport(ratio=1)
            expect(visit.page.get_by_role("group", name="List of items").get_by_role("listitem")).to_have_count(8)
            visit.page.screenshot(path=PICTURES / f"run-{theme}.png")
            assert visit.close() == []


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        # A clone, so that the run stays out of your own workspace. The page shows the folder's name.
        folder = Path(scratch) / "stepwell"
        subprocess.run(["git", "clone", "--quiet", REPOSITORY, folder], check=True)
        with closing(Cli(folder, Path(scratch))) as cli:
            run_id = cli("run", "examples/health.yaml", "--json").json["id"]
            with closing(Server(cli)) as server:
                photograph(server, run_id)


if __name__ == "__main__":
    main()
