import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from importlib import metadata
from pathlib import Path

import pytest
from click.testing import CliRunner
from packaging.requirements import Requirement
from support import REPOSITORY

from harness.cli.main import main
from harness.scaffold.api import new_plugin


def call(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def needed_by(name, found):
    for requirement in map(Requirement, metadata.requires(name) or []):
        if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
            distribution = metadata.distribution(requirement.name)
            if distribution.name not in found:
                found[distribution.name] = distribution
                needed_by(distribution.name, found)
    return found


def environment_with(folder, distributions):
    """A new environment with links to these installed distributions, so that nothing is downloaded."""
    venv.create(folder, symlinks=True)
    paths = sysconfig.get_paths("venv", {"base": str(folder), "platbase": str(folder)})
    for distribution in distributions:
        for top in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
            if not (link := Path(paths["purelib"], top)).exists():
                link.symlink_to(distribution.locate_file(top))
    return Path(paths["scripts"])


def install(scripts, source):
    """With no index, so this fails if the package asks for anything that is not there."""
    pip, wheels = [sys.executable, "-m", "pip", "--disable-pip-version-check"], source / "wheels"
    call(*pip, "wheel", "--no-index", "--no-deps", "--no-build-isolation", "--wheel-dir", wheels, source)
    call(*pip, "--python", scripts / "python", "install", "--no-index", *wheels.iterdir())


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
def test_a_new_plugin_installs_beside_the_core_alone_and_reaches_the_report(tmp_path, workspace):
    core = tmp_path / "core"
    shutil.copytree(REPOSITORY / "harness", core / "harness", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(REPOSITORY / name, core)
    needed = needed_by("tracking-harness", needed_by("pytest", {"pytest": metadata.distribution("pytest")}))
    scripts = environment_with(tmp_path / "environment", needed.values())
    install(scripts, core)
    clean = {"cwd": tmp_path, "env": {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}}

    assert call(scripts / "harness", "new-plugin", "My-tracker", **clean) == "My-tracker\n"
    install(scripts, tmp_path / "My-tracker")
    probe = (
        "import sys, importlib.util as u, harness.registry as r;"
        "print([t.name for t in r.described('tracker')], u.find_spec('torch'), 'cv2' in sys.modules)"
    )
    assert call(scripts / "python", "-c", probe, **clean) == "['My-tracker'] None False\n"
    assert "2 passed" in call(scripts / "python", "-m", "pytest", "My-tracker/tests", **clean)
    call(scripts / "harness", "run", "--tracker", "My-tracker:reach=24", "--dataset", "smoke", **clean)
    assert "My-tracker:reach=24" in call(scripts / "harness", "report", **clean)
    assert "My-tracker:reach=24" in (workspace / "reports" / "index.html").read_text(encoding="utf-8")


def test_neither_the_package_nor_its_instructions_name_something_to_fetch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(main, ["new-plugin", "mine"])
    assert 'pip install -e "./mine[test]"' in result.stderr
    assert "\ndependencies = []\n" in (tmp_path / "mine" / "pyproject.toml").read_text()


@pytest.mark.parametrize("name", ["class", "json", "tracker", "Siam_RPN-2"])
def test_awkward_names_give_valid_python(tmp_path, name):
    sources = list(new_plugin(name, tmp_path).rglob("*.py"))
    assert len(sources) == 4
    for path in sources:
        compile(path.read_text(), path, "exec")


@pytest.mark.parametrize(
    ("name", "message"),
    [(name, "cannot name") for name in ("", "my tracker", "../up", "3d", "a:b", "trailing-", "café", "x" * 61)]
    + [("static", "installed"), ("baselines", "installed"), ("Baselines", "installed"), ("mine", "exists")],
)
def test_a_bad_or_taken_name_writes_nothing(tmp_path, monkeypatch, name, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine").mkdir()
    result = CliRunner().invoke(main, ["new-plugin", name])
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert list(tmp_path.rglob("*")) == [tmp_path / "mine"]
