import os
import shutil
import subprocess
import sysconfig
import venv
from pathlib import Path

import pytest
import setuptools
from packaging.requirements import Requirement
from support import REPOSITORY

PLUGINS = sorted([*REPOSITORY.glob("plugins/*/setup.cfg"), *REPOSITORY.glob("trackers_*/setup.cfg")])


@pytest.mark.parametrize("plugin", [path.parent for path in PLUGINS], ids=lambda path: path.name)
def test_each_plugin_carries_the_licence(plugin):
    assert (plugin / "LICENSE").read_text() == (REPOSITORY / "LICENSE").read_text()


@pytest.mark.parametrize("installed", [None, "opencv-python", "opencv-contrib-python"])
def test_the_core_asks_for_no_second_build_of_opencv(tmp_path, installed):
    venv.create(environment := tmp_path / "environment", symlinks=os.name != "nt")
    paths = sysconfig.get_paths(vars={"base": str(environment), "platbase": str(environment)})
    if installed:
        (record := Path(paths["purelib"], f"{installed.replace('-', '_')}-4.11.dist-info")).mkdir()
        (record / "METADATA").write_text(f"Name: {installed}\nVersion: 4.11\n")
    (source := tmp_path / "source" / "harness").mkdir(parents=True)
    for name in ("setup.py", "setup.cfg", "README.md", "LICENSE", "harness/version.py"):
        shutil.copy(REPOSITORY / name, source.parent / name)

    subprocess.run(
        [Path(paths["scripts"], "python"), "setup.py", "--quiet", "egg_info"],
        cwd=source.parent,
        env=os.environ | {"PYTHONPATH": str(Path(setuptools.__file__).parents[1])},
        check=True,
    )

    required = (source.parent / "tracking_harness.egg-info" / "requires.txt").read_text().split()
    assert [Requirement(line).name for line in required if "opencv" in line] == [installed or "opencv-python-headless"]
