"""Where each benchmark's archives are published."""

import json
import tempfile
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urljoin

from harness.datasets.benchmark import Benchmark
from harness.datasets.download.archives import is_plain_name
from harness.datasets.download.transfer import download, shown
from harness.datasets.layouts.vot import CHANNEL_NAMES
from harness.errors import HarnessError

MAX_DESCRIPTION_BYTES = 16 * 2**20


class Archive(NamedTuple):
    url: str
    subfolder: str = ""
    checksum: str = ""


class FolderDownload(NamedTuple):
    """One folder of a dataset. It appears whole or not at all."""

    folder: str
    archives: list[Archive]
    texts: dict[str, str]
    """Further files to write there, by name."""


class Site(ABC):
    host: str
    """What a mirror stands in for."""

    def __init__(self, benchmark: Benchmark, mirror: str = "") -> None:
        self.benchmark = benchmark
        self.base = f"{mirror.rstrip('/')}/" if mirror else self.host
        self.url = self.base + benchmark.address

    @abstractmethod
    def downloads(self) -> dict[str, FolderDownload]:
        """For each sequence."""

    @abstractmethod
    def instructions(self) -> str:
        """What to download without the harness."""


class OtbSite(Site):
    host = "https://web.archive.org/web/20230321033248/http://cvlab.hanyang.ac.kr/tracker_benchmark/"

    def downloads(self) -> dict[str, FolderDownload]:
        videos = {name: row["video"] for name, row in self.benchmark.official.items()}
        return {name: FolderDownload(video, [Archive(f"{self.url}{video}.zip")], {}) for name, video in videos.items()}

    def instructions(self) -> str:
        return f"{self.host}{self.benchmark.address}<Video>.zip for each video"


class VotSite(Site):
    host = "https://data.votchallenge.net/"

    def downloads(self) -> dict[str, FolderDownload]:
        with tempfile.TemporaryDirectory() as scratch:
            download(self.url, path := Path(scratch) / "description.json", MAX_DESCRIPTION_BYTES)
            try:
                return {entry["name"]: self._download_of(entry) for entry in json.loads(path.read_bytes())["sequences"]}
            except (ValueError, KeyError, TypeError, AttributeError) as error:
                raise HarnessError(
                    f"{shown(self.url)} is no VOT description ({type(error).__name__}: {error})."
                ) from None

    def _download_of(self, entry: dict[str, Any]) -> FolderDownload:
        name = entry["name"]
        channels = {key: entry["channels"][key] for key in CHANNEL_NAMES.values() if key in entry["channels"]}
        if not channels:
            raise ValueError(f"{name} has none of the channels {', '.join(CHANNEL_NAMES.values())}")
        patterns = {key: channel.get("pattern") or "%08d.jpg" for key, channel in channels.items()}
        for text in (name, *patterns.values()):
            if not is_plain_name(text) or text.startswith("."):
                raise HarnessError(f"{shown(self.url)} is refused: {text!r} is not a plain file name.")
        fps = round(float(entry.get("fps") or 30))
        description = "".join(f"channels.{key}={key}/{pattern}\n" for key, pattern in patterns.items())
        description += f"format=default\nfps={fps}\nname={name}\n"
        archives = [
            self._archive(part, subfolder) for subfolder, part in {"": entry["annotations"], **channels}.items()
        ]
        return FolderDownload(name, archives, {"sequence": description})

    def _archive(self, entry: dict[str, Any], subfolder: str) -> Archive:
        url = urljoin(self.url, entry["url"])
        for host in (self.host, self.host.replace("https:", "http:")):
            url = self.base + url.removeprefix(host) if url.startswith(host) else url
        return Archive(url, subfolder, str(entry.get("checksum") or ""))

    def instructions(self) -> str:
        return f"the zip files that {self.host}{self.benchmark.address} lists, a folder for each sequence"
