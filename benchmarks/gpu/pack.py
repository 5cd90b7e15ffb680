"""Builds OUT/check, a folder that runs the GPU check on a machine that has PyTorch and no network.

`--data` is a copy of VOT2016 (any of its videos), and `--baseline` the script of plain PyTorch. The backbones
are written beside the folder, as parts to be put into it. Without them, they are downloaded as usual.
"""

import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import click
import huggingface_hub
import safetensors.torch
import torch

import harness
from benchmarks.gpu.footage import write_video
from harness.torchkit import weights

REPOSITORY = Path(__file__).parents[2]
FOLDER_BYTES, PART_BYTES = 64 << 20, 43 << 20
BACKBONES = {
    "timm/resnet50.tv_in1k": (("conv1", "bn1", "layer"), torch.float32),
    "timm/vgg16.tv_in1k": (("features.",), torch.float32),
    "facebook/sam2.1-hiera-tiny": (("",), torch.float16),
}
"""How the names of the tensors that the trackers read begin, and in which type they travel."""
_PLATFORMS = [f"--platform=manylinux{version}_x86_64" for version in ("2014", "_2_17", "_2_27", "_2_28")]


def pip(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *map(str, arguments)], check=True)


def pack_project(folder: Path) -> None:
    """Wheels of the core and of the plugins that use PyTorch, and the tests and benchmarks."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(listing, cwd=REPOSITORY, text=True).split("\0")
    with tempfile.TemporaryDirectory() as source:  # building leaves files behind
        for name in (Path(name) for name in names if (REPOSITORY / name).is_file()):
            is_kept = {"tests", "benchmarks"} & set(name.parts) or str(name) in ("conftest.py", "pyproject.toml")
            for copy in [Path(source, name), *[folder / name] * bool(is_kept)]:
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(REPOSITORY / name, copy)
        projects = [file.parent for file in Path(source).rglob("setup.cfg") if "torch" in file.read_text()]
        pip("wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", folder / "wheels", *projects)
    (folder / "benchmarks/gpu/check.sh").rename(folder / "check.sh")


def pack_videos(data: Path, folder: Path, frames: int) -> None:
    dataset = harness.open_dataset("vot2016", data)
    for name in dataset.names:
        sequence, images = dataset.load(name)
        write_video(folder / name, sequence, images, range(min(frames, len(sequence))), shutil.copyfile)


def pack_weights(out: Path) -> None:
    """A Hugging Face cache with only what the trackers read, as a tar file in parts."""
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as archive:
        for repository, (prefixes, dtype) in BACKBONES.items():
            weights.fetch(repository, "config.json")
            file = weights.fetch(repository)
            copy = Path(scratch, file.relative_to(huggingface_hub.constants.HF_HUB_CACHE))
            shutil.copytree(file.parents[2] / "refs", copy.parents[2] / "refs")
            shutil.copytree(file.parent, copy.parent, ignore=shutil.ignore_patterns(file.name))
            tensors, _ = weights.read(file, prefixes)
            safetensors.torch.save_file({name: tensor.to(dtype) for name, tensor in tensors.items()}, copy)
        with tarfile.open(fileobj=archive, mode="w") as tar:
            tar.add(scratch, "hub")
        archive.seek(0)
        for number, part in enumerate(iter(lambda: archive.read(PART_BYTES), b"")):
            (out / f"weights.{number:02d}").write_bytes(part)


@click.command(help=__doc__)
@click.option("--data", type=click.Path(exists=True, file_okay=False, path_type=Path), required=True)
@click.option("--baseline", type=click.Path(exists=True, dir_okay=False, path_type=Path), required=True)
@click.option("--out", type=click.Path(path_type=Path), required=True, help="A new folder.")
@click.option("--frames", default=80, show_default=True, help="Of each video.")
@click.option("--python-version", default="3.12", show_default=True, help="That machine's.")
@click.option(
    "--wheel", "wheels", multiple=True, default=["natsort", "shapely", "simplejpeg", "xxhash"], show_default=True,
    help="Each package that the machine lacks.",
)  # fmt: skip
def main(data: Path, baseline: Path, out: Path, frames: int, python_version: str, wheels: list[str]) -> None:
    if out.exists():
        raise click.UsageError(f"{out} exists. Name a new folder.")
    pack_project(folder := out / "check")
    target = ["--only-binary=:all:", f"--python-version={python_version}", *_PLATFORMS]
    pip("download", "--no-deps", *target, "--dest", folder / "wheels", *wheels)
    pack_videos(data, folder / "videos", frames)
    shutil.copyfile(baseline, folder / "baseline.py")
    size = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
    if size > FOLDER_BYTES:
        raise click.ClickException(f"{folder} has {size >> 20} MiB, over {FOLDER_BYTES >> 20}. Give fewer --frames.")
    pack_weights(out)
    click.echo(f"{folder} has {size / 2**20:.1f} MiB. Copy it, put {out}/weights.* into it, and run `sh check.sh`.")


if __name__ == "__main__":
    main()
