"""The wheel works by itself, outside the checkout."""

import json
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

from tests.support.cli import REPOSITORY, clean_environment


def call(*command, cwd, env):
    result = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    build = (sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder)
    call(*build, cwd=REPOSITORY, env=clean_environment(folder))
    (built,) = folder.glob("*.whl")
    return built


def test_the_wheel_holds_the_package_and_nothing_else(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = {name for name in archive.namelist() if ".dist-info/" not in name}
    source = REPOSITORY / "src"
    migrations = {str(path.relative_to(source)) for path in source.glob("stepwell/store/migrations/versions/*.py")}
    assert migrations
    assert names >= migrations | {"stepwell/store/migrations/env.py", "stepwell/py.typed"}
    assert names >= {"stepwell/starter/health.yaml", "stepwell/starter/stepwell.yaml"}
    data = [*source.glob("stepwell/builtin/*.yaml"), *source.glob("stepwell/adapters/code/queries/*.scm")]
    assert names >= {str(path.relative_to(source)) for path in data} > {"stepwell/builtin/pr_review.yaml"}
    page = {str(path.relative_to(source)) for path in source.glob("stepwell/server/page/**/*.*")}
    assert names >= page > {"stepwell/server/page/index.html", "stepwell/server/page/assets/licenses.md"}
    assert [name for name in names if not name.startswith("stepwell/") or name.endswith(".pyc")] == []


def test_installed_elsewhere_it_runs_the_starter(wheel, tmp_path):
    prefix, project = tmp_path / "venv", tmp_path / "project"
    project.mkdir()
    (project / "README.md").write_text("TODO\n")
    venv.create(prefix, symlinks=True)
    python, stepwell = prefix / "bin/python", prefix / "bin/stepwell"
    place = {"cwd": project, "env": clean_environment(tmp_path)}
    call(sys.executable, "-m", "pip", "--python", python, "install", "--no-index", "--no-deps", wheel, **place)
    site = Path(sysconfig.get_path("purelib", "venv", {"base": str(prefix)}))
    # Python reads no .pth file in a folder that is added this way, so the editable install stays out.
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    origin, *paths = call(
        python, "-c", "import stepwell, sys; print(stepwell.__file__, *sys.path, sep='\\n')", **place
    ).splitlines()
    assert Path(origin).is_relative_to(site)
    assert str(REPOSITORY / "src") not in paths
    call(stepwell, "init", **place)
    run = json.loads(call(stepwell, "run", "pipelines/health.yaml", "--json", **place))
    assert "README.md (5 bytes, lines: 1, TODOs: 1)" in run["state"]["report"]["hotspots"]
