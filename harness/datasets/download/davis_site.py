"""DAVIS comes as one archive, so asking for any sequence brings them all."""

from harness.datasets.download.sites import Archive, FolderDownload, Site
from harness.datasets.layouts.davis import TOP_FOLDER


class DavisSite(Site):
    host = "https://data.vision.ee.ethz.ch/csergi/share/"

    def downloads(self) -> dict[str, FolderDownload]:
        return dict.fromkeys(self.benchmark.official, FolderDownload(TOP_FOLDER, [Archive(self.url)], {}))

    def instructions(self) -> str:
        return f"the sequences in {self.host}{self.benchmark.address}"
