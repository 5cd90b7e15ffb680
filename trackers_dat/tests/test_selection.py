import csv
import gc
import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import torch
from click.testing import CliRunner
from safetensors.torch import save_file

from harness import Box, UsageError, open_dataset
from harness.cli.main import main
from harness.descriptions import resolve
from harness.torchkit import int8
from harness.trackers.parameters import resolve_values
from harness.trackers.spec import TrackerSpec
from harness_dat import survey
from harness_dat.activations import spoz
from harness_dat.architectures import DAT_LAYERS
from harness_dat.backbone import Vgg, load_weights
from harness_dat.selection import SHIPPED, Selection
from harness_dat.settings import DatSettings, HcfSettings
from harness_dat.tracker import Dat, Hcf

README = (Path(__file__).parents[1] / "README.md").read_text(encoding="utf-8")
ONE_FRAME = "--dataset smoke --sequences pillar --frames 1 --device cpu"


def harness_command(line, status=0):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


@pytest.fixture(scope="module")
def vgg19(tmp_path_factory):
    """torchvision's network with random weights, and the file that holds them."""
    from torchvision.models import vgg

    torch.manual_seed(0)
    features = vgg.make_layers(vgg.cfgs["E"])
    for layer in features:
        if isinstance(layer, torch.nn.Conv2d):
            torch.nn.init.kaiming_normal_(layer.weight)
    path = tmp_path_factory.mktemp("weights") / "vgg19.safetensors"
    save_file(features.state_dict(prefix="features."), path)
    return features, path


@torch.inference_mode()
def test_the_backbone_is_torchvisions_and_computes_no_pruned_channel_of_its_last_layer(vgg19):
    features, path = vgg19
    network = Vgg(
        "vgg19", load_weights("vgg19", path), [("conv5_2", [3, 9]), ("conv4_4", [1, 5, 7]), ("conv3_4", None)]
    )
    crop = torch.randn(1, 3, 32, 32)
    expected = features[:32](crop)[:, [3, 9]], features[:27](crop)[:, [1, 5, 7]], features[:18](crop)
    torch.testing.assert_close(tuple(network(crop)), expected, atol=1e-3, rtol=1e-3)
    assert len(network.conv5_2.weight) == 2
    assert not hasattr(network, "conv5_3")


def test_vgg19_is_refused_until_the_command_that_it_names_is_run(vgg19, tmp_path):
    parameters, out = {"backbone": "vgg19", "backbone_weights": vgg19[1]}, tmp_path / "own.json"
    with pytest.raises(UsageError, match="made for vgg16, not vgg19") as refusal:
        Dat("cpu", **parameters)
    line = re.search("`harness (.*)`", str(refusal.value))[1]
    harness_command(line.replace("--dataset NAME", ONE_FRAME).replace("FILE", shlex.quote(str(out))))

    tracker = Dat("cpu", selection=str(out), **parameters)
    assert tracker.network.taps == ["conv4_4", "conv5_2", "conv5_4"]
    image = np.full((120, 160, 3), 115, np.uint8)
    image[40:70, 60:90] = np.random.default_rng(0).integers(0, 256, (30, 30, 3))
    tracker.init(image, Box(60, 40, 30, 30))
    assert tracker.update(np.roll(image, 6, axis=1)).region == pytest.approx((66, 40, 30, 30), abs=1.5)
    with pytest.raises(UsageError, match="made for vgg19, not vgg16"):
        Dat("cpu", selection=str(out))


def test_vgg19_needs_no_calibration_without_selection(vgg19):
    tracker = Hcf("cpu", backbone="vgg19", backbone_weights=vgg19[1])
    assert (tracker.network.taps, tracker.precision) == (["conv3_4", "conv4_4", "conv5_4"], "float32")


def test_another_backbones_weights_are_refused(vgg19):
    with pytest.raises(UsageError, match="does not hold the weights of vgg16"):
        Hcf("cpu", backbone_weights=vgg19[1])


def test_the_shipped_selection_prunes_shallower_layers_more():
    selection = Selection.load(SHIPPED)
    assert [len(selection.channels(layer)) for layer in DAT_LAYERS["vgg16"]] == [128, 160, 192]
    ratios, best = selection.ratios["conv5_3"], selection.channels("conv5_3", keep=1 / 512)
    assert best == [ratios.index(max(ratios))]


def edited(tmp_path, edit):
    stored = json.loads(SHIPPED.read_text())
    edit(stored)
    (tmp_path / "edited.json").write_text(json.dumps(stored), encoding="utf-8-sig")
    return str(tmp_path / "edited.json")


def test_an_edited_threshold_changes_the_channels_and_the_fingerprint(tmp_path):
    tracker = Dat("cpu", selection=edited(tmp_path, lambda stored: stored["thresholds"].update(conv5_3=0)))
    template, _ = tracker.start(np.zeros((50, 50, 3), np.uint8), Box(9, 9, 9, 9)).target.memory
    assert len(template) == 128 + 160 + 512
    assert tracker.fingerprint() != Dat("cpu").fingerprint()


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda stored: stored.update(weights="0"), "other vgg16 weights.*harness dat calibrate"),
        (lambda stored: stored.update(format=2), "format"),
        (lambda stored: stored["ratios"]["conv4_3"].pop(), "conv4_3 needs 512 ratios"),
        (lambda stored: stored["thresholds"].pop("conv5_1"), "lacks 'conv5_1'"),
        (lambda stored: stored["thresholds"].update(conv5_1="2,5"), "not a number"),
        (lambda stored: stored["thresholds"].update(conv5_1=1e9), "No channel of conv5_1"),
    ],
)
def test_an_unfit_selection_is_refused(tmp_path, edit, message):
    with pytest.raises(UsageError, match=message):
        Dat("cpu", selection=edited(tmp_path, edit))


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"layers": ("conv5_4",)}, "Unknown vgg16 layer"),
        ({"layers": ("conv5_3", "conv5_3")}, "twice"),
        ({"layer_weights": (1, 1)}, "a weight for each"),
        ({"layer_weights": (0, 0, 0)}, "not all 0"),
        ({"keep": (64,)}, "up to 1"),
        ({"keep": (0.5,), "selection": "none"}, "needs a selection"),
        ({"regularisation": 0}, "must be from"),
        ({"selection": "None"}, "Give a file"),
    ],
)
def test_wrong_parameters_are_refused(parameters, message):
    with pytest.raises(UsageError, match=message):
        Dat("cpu", **parameters)


def test_default_weights_halve_from_the_deepest_layer():
    assert HcfSettings().chosen_weights == (0.25, 0.5, 1)
    assert DatSettings(layers=("conv5_3", "conv4_1")).chosen_weights == (1, 0.5)


def readme_command(name):
    """The README's first example of it, on one generated frame."""
    line = re.search(rf"^harness (dat {name} .*)", README, re.MULTILINE)[1]
    return re.sub(r"--dataset \S+( --data \S+)?( --frames \S+)?", ONE_FRAME, line)


def test_a_survey_measures_the_ranges_that_int8_expects(vgg19):
    smoke = open_dataset("smoke")
    measured = survey.survey(smoke, ["pillar"], 2, "vgg19", vgg19[1], "cpu")
    crops = [example.crop for example in survey._examples(smoke, "pillar", 2, torch.device("cpu"))]
    assert measured.ranges == int8.measure_ranges(measured.network, crops)
    with torch.inference_mode():
        expected = torch.cat([spoz(measured.network(crop)[-1]) for crop in crops])
    assert torch.equal(measured.spoz["conv5_4"], expected)


def test_a_survey_keeps_no_tensor_for_each_crop(vgg19, monkeypatch):
    """Even small ones made the process grow by 16 MB a crop, as they fragmented the heap."""
    examples, alive = survey._examples, []

    def counting(*arguments):
        for example in examples(*arguments):
            gc.collect()
            alive.append(sum(type(item) is torch.Tensor for item in gc.get_objects()))
            yield example

    monkeypatch.setattr(survey, "_examples", counting)
    survey.survey(open_dataset("smoke"), ["pillar"], 4, "vgg19", vgg19[1], "cpu")
    assert alive[3] <= alive[2]


def test_the_readmes_calibration(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "conv4_3: 64 of 512 channels" in harness_command(readme_command("calibrate")).stdout
    assert len(Selection.load(tmp_path / "mine.json").channels("conv4_3")) == 64


@pytest.mark.parametrize(("call", "mine"), [("calibrate --out a.json", "a.json"), ("analyze --out .", "spoz.png")])
def test_a_file_of_ones_own_is_not_replaced(tmp_path, monkeypatch, call, mine):
    monkeypatch.chdir(tmp_path)
    Path(mine).write_text("mine")
    assert "not replaced" in harness_command(f"dat {call} {ONE_FRAME}", 2).stderr
    assert Path(mine).read_text() == "mine"


@pytest.mark.parametrize("repeated", ["--keep conv4_3 0.5 --keep conv4_3 0.25", "--out a.json --out b.json"])
def test_a_repeated_option_loses_no_value(tmp_path, monkeypatch, repeated):
    monkeypatch.chdir(tmp_path)
    assert "Keep one" in harness_command(f"dat calibrate {ONE_FRAME} {repeated}", 2).stderr


def test_the_readmes_analysis(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [line.split() for line in harness_command(readme_command("analyze")).stdout.splitlines()[1:]]
    assert [row[:2] for row in rows] == [["conv3_3", "256"], ["conv4_3", "512"], ["conv5_3", "512"]]
    assert float(rows[0][2]) < float(rows[2][2]), "the paper finds deeper layers sparser"
    with (tmp_path / "analysis/channels.csv").open() as file:
        zeros = [float(row["apoz"]) for row in csv.DictReader(file) if row["layer"] == "conv5_3"]
    assert np.mean(zeros) == pytest.approx(float(rows[2][2]), abs=1e-3)
    assert {path.name for path in (tmp_path / "analysis").glob("*.png")} == {"spoz.png", "channels.png"}


def test_the_readmes_settings_are_in_range():
    specs = [TrackerSpec.parse(text) for text in re.findall(r"--tracker (\S+)", README)]
    assert specs
    for spec in specs:
        info = spec.describe()
        resolve(info.factory).settings_type(**resolve_values(info.parameters, spec.settings))
