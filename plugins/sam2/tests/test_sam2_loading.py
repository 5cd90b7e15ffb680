import json
import shutil
import subprocess
import sys

import huggingface_hub
import pytest
import torch
from safetensors.torch import load_file, save_file

from harness import HarnessError, UsageError
from harness_sam2.checkpoint import load_model
from harness_sam2.fast.tracker import Sam2Fast
from harness_sam2.published import Sam2
from harness_sam2.settings import FastSettings, ModelChoice


@pytest.fixture
def copy(weights, tmp_path):
    return shutil.copytree(weights, tmp_path / "copy")


def rewrite(folder, change):
    path = folder / "model.safetensors"
    save_file(change({name: tensor.clone() for name, tensor in load_file(path).items()}), path)


def reconfigure(folder, **values):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | values))


@pytest.mark.parametrize("tracker", [Sam2, Sam2Fast])
def test_the_fingerprint_follows_weights_configuration_and_precision_but_not_the_path(tracker, weights, copy):
    def fingerprint(folder, precision="float32"):
        return tuple(tracker("cpu", weights=folder, precision=precision).fingerprint().values())

    seen = {fingerprint(weights), fingerprint(copy), fingerprint(copy, "bfloat16")}
    assert len(seen) == 2
    rewrite(copy, lambda tensors: tensors | {"no_object_pointer": tensors["no_object_pointer"] + 1})
    seen.add(fingerprint(copy))
    reconfigure(copy, sigmoid_scale_for_mem_enc=10.0)
    assert len(seen | {fingerprint(copy)}) == 4


def test_weights_in_float16_are_read_as_float32(model, copy):
    rewrite(copy, lambda tensors: {name: tensor.half() for name, tensor in tensors.items()})
    reconfigure(copy, dtype="float16")
    loaded, _ = load_model(ModelChoice(weights=copy))
    torch.testing.assert_close(loaded.state_dict(), model.state_dict(), rtol=1e-3, atol=1e-6)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: rewrite(folder, lambda tensors: dict(list(tensors.items())[1:])), "lacks 1 of its tensors"),
        (lambda folder: reconfigure(folder, memory_attention_num_layers=1), "has no place for"),
        (lambda folder: reconfigure(folder, num_maskmem=3), "holds no SAM 2 video model"),
        (lambda folder: reconfigure(folder, model_type="bert"), "model_type is not sam2_video"),
        (lambda folder: (folder / "config.json").write_text("{"), "holds no SAM 2 video model"),
        (lambda folder: (folder / "config.json").unlink(), "must be a folder with config.json"),
        (lambda folder: (folder / "model.safetensors").write_text("no"), "cannot be read as a safetensors"),
    ],
)
def test_a_damaged_folder_is_refused(copy, damage, message):
    damage(copy)
    with pytest.raises(UsageError, match=message):
        load_model(ModelChoice(weights=copy))


def test_a_failed_download_names_the_model_and_the_way_round(monkeypatch):
    def offline(*_):
        raise OSError

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    with pytest.raises(HarnessError, match=r"facebook/sam2.1-hiera-base-plus/.*weights=FOLDER"):
        load_model(ModelChoice("base-plus"))


@pytest.mark.parametrize(
    "wrong",
    [{"side": 100}, {"context": 1}, {"motion_weight": 2}, {"memory_interval": 0}, {"patience": -1}, {"weights": "a"}],
)
def test_a_setting_that_cannot_work_is_named(wrong):
    with pytest.raises(UsageError, match=next(iter(wrong))):
        FastSettings(model="large", **wrong)


def test_listing_imports_no_torch():
    code = "import sys, harness_sam2.plugin as p; p.harness_trackers(); print({'torch', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
