"""A class is found in a module or in a package's file, and `**kwargs` takes parameters."""

import pytest
from support import checkouts
from support.checkouts import write_files

import harness
from harness import registry


def second_box(spec):
    (results,) = harness.run(spec, "smoke", protocol="ope", sequences="jump", max_frames=2, workers=0)
    boxes = results.read("jump")[0].regions.boxes
    return results, (boxes[1] - boxes[0]).tolist()[:2]


@pytest.fixture(autouse=True)
def in_checkout(tmp_path, monkeypatch):
    checkouts.got10k(tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("place", ["siamfc", "siamfc.siamfc", "siamfc/siamfc.py", "siamfc/__init__.py"])
def test_a_class_in_a_package_is_found_and_its_other_files_count(tmp_path, place):
    spec = f"{place}:TrackerSiamFC:net_path=model.pth,step=2"
    results, moved = second_box(spec)
    assert (moved, results.manifest.identity["params"]["step"]) == ([2, 3], 2)
    assert second_box(spec)[0].folder == results.folder
    (tmp_path / "siamfc/ops.py").write_text((tmp_path / "siamfc/ops.py").read_text() + "  # edited")
    assert second_box(spec)[0].folder != results.folder


def test_a_relative_import_needs_no_init_file(tmp_path):
    (tmp_path / "siamfc/__init__.py").unlink()
    assert second_box("siamfc/siamfc.py:TrackerSiamFC:net_path=model.pth")[1] == [0, 3]


def test_a_file_that_stands_alone_is_spared_its_package(tmp_path):
    source = (tmp_path / "siamfc/siamfc.py").read_text().replace("from . import ops", "import ops")
    write_files(tmp_path, {"siamfc/__init__.py": "import all_that_training_needs", "siamfc/alone.py": source})
    assert second_box("siamfc/alone.py:TrackerSiamFC:net_path=model.pth")[1] == [0, 3]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("siamfx.siamfc:TrackerSiamFC", "no module siamfx"),
        ("siamfc:TrackerSiamFc", "Did you mean TrackerSiamFC"),
        ("siamfc:TrackerSiamFC:python=python3", "goes with a checkout's SPEC"),
        ("fractions:Fraction", "no init and update"),
        ("ncc:rate", "as key=value"),
    ],
)
def test_a_wrong_spec_is_named(spec, message):
    with pytest.raises(harness.UsageError, match=message):
        second_box(spec)


def test_a_plugins_adapter_wraps_what_it_knows(tmp_path):
    write_files(tmp_path, {"odd.py": "class Odd:\n    def move(self, x):\n        return x + 5"})

    class Wrapper(harness.Tracker):
        def __init__(self, inner):
            self.inner = inner

        def init(self, image, box):
            self.box = box

        def update(self, image):
            return self.box._replace(x=self.inner.move(self.box.x))

    class Plugin:
        @harness.hookimpl
        def harness_adapters(self):
            return [harness.Adapter("odd", Wrapper, wrap=lambda item: Wrapper(item) if hasattr(item, "move") else None)]

    registry.plugin_manager().register(plugin := Plugin())
    try:
        assert second_box("odd.py:Odd")[1] == [5, 0]
    finally:
        registry.plugin_manager().unregister(plugin)
