"""Completes a downloaded copy of a dataset, a whole sequence at a time."""

import hashlib
import logging
import shutil
from collections.abc import Iterable
from pathlib import Path

from filelock import FileLock

from harness.datasets.benchmark import Benchmark
from harness.datasets.dataset import Dataset, match_names
from harness.datasets.download.archives import MAX_UNPACKED_BYTES, unpack
from harness.datasets.download.sites import FolderDownload, Site
from harness.datasets.download.transfer import Unreachable, download, shown
from harness.descriptions import resolve
from harness.errors import HarnessError, UsageError

log = logging.getLogger(__name__)


def download_sequences(benchmark: Benchmark, root: Path, wanted: Iterable[str] | None, mirror: str = "") -> None:
    """Give `root` those of the wanted sequences that it lacks. If it lacks none, nothing is contacted."""
    wanted = None if wanted is None else list(wanted)
    present, mistake = _copy(benchmark, root).names, None
    is_listed = len({*benchmark.official, *present}) >= (benchmark.size or 0)
    try:
        known = [*benchmark.official, *present]
        needed = known if wanted is None else match_names(wanted, known)
        if present and set(needed) <= set(present) and (is_listed or wanted is not None):
            return
    except UsageError as error:
        mistake = error if is_listed else None  # unless the source, which has the last word, knows the name
    site: Site = resolve(benchmark.source)(benchmark, mirror)
    try:
        downloads = site.downloads()
        names = list(downloads) if wanted is None else match_names(wanted, [*downloads, *present])
        _download_folders(benchmark, root, [downloads[name] for name in names if name not in present])
    except UsageError:
        raise
    except HarnessError as error:
        raise mistake or HarnessError(
            f"{error} Try again, which keeps what has arrived. Or download {site.instructions()}, "
            "unpack them into one folder, and pass that as --data."
        ) from None


def _copy(benchmark: Benchmark, root: Path) -> Dataset:
    return Dataset(benchmark, root, resolve(benchmark.layout)(root, benchmark))


def _download_folders(benchmark: Benchmark, root: Path, downloads: list[FolderDownload]) -> None:
    by_folder, failures = {item.folder: item for item in downloads}, []
    scratch = root.with_name(f".{root.name}-partial")
    scratch.mkdir(parents=True, exist_ok=True)
    for number, item in enumerate(by_folder.values(), 1):
        with FileLock(scratch / "lock"):
            if (root / item.folder).exists():  # another process was here first
                continue
            log.info("Downloading %s of %s (%d of %d)", item.folder, benchmark.name, number, len(by_folder))
            try:
                _download_folder(benchmark, root, item, scratch)
            except Unreachable:
                raise
            except HarnessError as error:
                failures.append(f"{item.folder}: {error}")
    if failures:
        more = f" {len(failures) - 3} more failed." if len(failures) > 3 else ""
        raise HarnessError(" ".join(failures[:3]) + more)


def _download_folder(benchmark: Benchmark, root: Path, item: FolderDownload, scratch: Path) -> None:
    files = [scratch / f"{hashlib.sha256(repr(item).encode()).hexdigest()[:32]}.zip" for item in item.archives]
    for archive, file in zip(item.archives, files, strict=True):
        download(archive.url, file, MAX_UNPACKED_BYTES, archive.checksum)
    staged = scratch / "unpacked" / item.folder
    shutil.rmtree(staged.parent, ignore_errors=True)  # left by a process that was killed
    try:
        staged.mkdir(parents=True)
        for archive, file in zip(item.archives, files, strict=True):
            unpack(file, staged / archive.subfolder, drop_top_folder=True, called=shown(archive.url))
        for name, text in item.texts.items():
            (staged / name).write_text(text, encoding="utf-8")
        copy = _copy(benchmark, staged.parent)
        for name in copy.names or [item.folder]:
            sequence, frames = copy.load(name)
            copy.with_channels(sequence, frames, sequence.channels)
        root.mkdir(exist_ok=True)
        staged.rename(root / item.folder)
    finally:
        shutil.rmtree(staged.parent, ignore_errors=True)
        for file in files:
            file.unlink(missing_ok=True)
