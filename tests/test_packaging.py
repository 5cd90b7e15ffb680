import sys

import pytest
from support import REPOSITORY

import harness

PLUGINS = sorted([*REPOSITORY.glob("plugins/*/setup.cfg"), *REPOSITORY.glob("trackers_*/setup.cfg")])


@pytest.mark.parametrize("plugin", [path.parent for path in PLUGINS], ids=lambda path: path.name)
def test_each_plugin_carries_the_licence(plugin):
    assert (plugin / "LICENSE").read_text() == (REPOSITORY / "LICENSE").read_text()


def test_without_pyav_images_are_read_and_a_video_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    harness.run("static", "smoke", sequences="spin", max_frames=3)
    assert harness.render("smoke", output=tmp_path / "strip.png")
    (tmp_path / "clip.mp4").touch()
    with pytest.raises(harness.HarnessError, match="`video` extra"):
        harness.track(tmp_path / "clip.mp4", "1,1,5,5", "static")
    with pytest.raises(harness.HarnessError, match="`video` extra"):
        harness.render("smoke", output=tmp_path / "out.mp4")
    assert not list(tmp_path.glob("out*"))
