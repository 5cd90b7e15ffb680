"""Checkouts and PyTorch: old checkpoints, and code that asks for CUDA."""

import os
import pickle
import sys
import types

import numpy as np
import pytest
from support import checkouts
from support.checkouts import write_files

import harness
from harness.trackers.portable.checkpoints import old_checkpoints_allowed

torch = pytest.importorskip("torch")

NETWORK = {
    "renamed/models/model_builder.py": """
        import torch

        class ModelBuilder(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.layer = torch.nn.Linear(1, 1)

            @property
            def drop(self):
                return self.layer(torch.ones(1, 1).cuda()).item()
    """,
    "renamed/utils/model_load.py": """
        import torch

        def load_pretrain(model, path):
            device = torch.cuda.current_device()
            saved = torch.load(path, map_location=lambda storage, _: storage.cuda(device))
            model.load_state_dict(saved["state_dict"], strict=False)
            return model
    """,
}


@pytest.fixture
def spec(tmp_path):
    spec, repo = checkouts.pysot(tmp_path / "repo"), tmp_path / "repo"
    builder = repo / "renamed/tracker/tracker_builder.py"
    write_files(repo, NETWORK | {builder: builder.read_text().replace("assert not cfg.CUDA", "")})
    weights = {"layer.weight": torch.ones(1, 1), "layer.bias": torch.full([1], 2.0)}
    torch.save({"state_dict": weights, "best": np.float64(0.5)}, repo / "snapshot/model.pth")
    return spec


def run(spec, **options):
    (results,) = harness.run(spec, "smoke", protocol="ope", max_frames=5, **{"workers": 0, "device": "cpu"} | options)
    assert all(np.diff(results.read(name)[0].regions.boxes[:2, 1]) == pytest.approx(3) for name in results.finished())
    return results


def test_a_hard_coded_cuda_call_is_named_and_can_be_made_harmless(spec, caplog):
    def patchable():
        return torch.Tensor.cuda, torch.load, torch.cuda.is_available, set(torch.serialization.get_safe_globals())

    before = patchable()
    with pytest.raises(harness.HarnessError):
        run(spec)
    assert "CUDA hard-coded, as with .cuda()" in caplog.text
    assert run(spec + ",cuda_as_cpu=true").manifest.identity["device"] == "cpu"
    assert patchable() == before


@pytest.mark.parametrize(("code", "has_gradients"), [("", 0), ("def learn(loss):\n    loss.backward()", 1)])
def test_only_a_fork_that_learns_pays_for_gradients(spec, tmp_path, code, has_gradients):
    builder = tmp_path / "repo/renamed/tracker/tracker_builder.py"
    source = builder.read_text().replace("image[0, 0, 0] + len(STARTS) / 4", "torch.is_grad_enabled()")
    builder.write_text(f"import torch\n{source}\n{code}")
    assert run(spec + ",cuda_as_cpu=true").read("jump")[0].values["confidence"][1] == has_gradients


def test_weights_that_a_snapshot_lacks_are_named(spec, tmp_path, capsys):
    torch.save({"state_dict": {"layer.bias": torch.ones(1)}}, tmp_path / "repo/snapshot/model.pth")
    harness.fetch(tracker=spec)
    assert "lacks 1 of the model's weights, such as layer.weight" in capsys.readouterr().err


def test_a_checkpoint_that_would_run_code_is_still_refused(spec, tmp_path):
    class Maker:
        def __reduce__(self):
            return os.makedirs, (str(tmp_path / "made"),)

    torch.save({"state_dict": Maker()}, tmp_path / "repo/snapshot/model.pth")
    with pytest.raises(harness.HarnessError, match=r"(?i)safe loading refuses|weights only load failed"):
        run(spec)
    assert not (tmp_path / "made").exists()


def test_numpy_1s_scalars_load_safely(tmp_path):
    torch.save({"best": np.float32(0.5), "sizes": np.arange(2)}, tmp_path / "a", _use_new_zipfile_serialization=False)
    (tmp_path / "a").write_bytes((tmp_path / "a").read_bytes().replace(b"numpy._core", b"numpy.core"))
    with old_checkpoints_allowed():
        saved = torch.load(tmp_path / "a", weights_only=True)
    assert (saved["best"], saved["sizes"].tolist()) == (0.5, [0, 1])
    with pytest.raises(pickle.UnpicklingError):
        torch.load(tmp_path / "a", weights_only=True)


def test_pytrackings_recipe_for_a_network_may_call_only_its_own_code(tmp_path, monkeypatch):
    for name in ("ltr", "ltr.admin", "ltr.admin.model_constructor"):
        monkeypatch.setitem(sys.modules, name, module := types.ModuleType(name))
    exec("from os import getcwd\nclass NetConstructor: ...\ndef net(size): return [size]", vars(module))
    recipes = [module.NetConstructor(), module.NetConstructor()]
    for recipe, function in zip(recipes, ("net", "getcwd"), strict=True):
        vars(recipe).update(fun_module=module.__name__, fun_name=function, args=(), kwds={"size": 4})
    torch.save(recipes, tmp_path / "a")
    with old_checkpoints_allowed():
        own, foreign = torch.load(tmp_path / "a", weights_only=True)
    assert own.get() == [4]
    with pytest.raises(ValueError, match="not in ltr"):
        foreign.get()


@pytest.mark.gpu
@pytest.mark.parametrize("python", ["", f",python={sys.executable}"], ids=["here", "outside"])
def test_on_a_gpu_it_runs_there_unless_told_otherwise(spec, python):
    results = run(spec + python, device="auto", workers=1)
    provenance = results.manifest.provenance
    assert (results.manifest.identity["device"], provenance["gpu"]) == ("cuda", torch.cuda.get_device_name())
    assert (provenance["cost"]["parameters"], provenance["cost"]["flops"]) == (2, 2)
    assert provenance["cost"]["gpu_memory"] > 0
    assert [results.read(name)[0].values["confidence"][1] % 1 for name in results.finished()] == [0.25] * 3
    assert run(spec + python, device="auto", workers=1).folder == results.folder
    assert "gpu_memory" not in run(spec + python + ",cuda_as_cpu=true", workers=1).manifest.provenance["cost"]
