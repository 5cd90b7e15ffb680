"""The built-in benchmarks."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from harness.datasets.benchmark import Benchmark, Rules
from harness.descriptions import AnnotationFormat
from harness.hookspecs import hookimpl

_OTB_RULES = Rules(pixel_base=1)
_OWN_RULES = Rules(repeat_previous_box=False, skip_absent_frames=True)
_GOT10K_RULES = Rules(
    clip=True, repeat_previous_box=False, skip_absent_frames=True, skip_first_frame=True, clamp_boxes=True,
    one_pass_scores="pooled",
)  # fmt: skip
_RECENT_VOT_RULES = Rules("vot2023", True, (115, 755), first_row_is_code=True, repeat_previous_box=False)
_DAVIS_RULES = Rules(clip=True, repeat_previous_box=False, skip_absent_frames=True)
_TRACKINGNET_RULES = Rules(repeat_previous_box=False, round_boxes=True, one_pass_scores="areas")


def _benchmark(name: str, layout: str, summary: str, rules: Rules, *aliases: str, **more: Any) -> Benchmark:
    fields: dict[str, Any] = {"table": f"{name}.tsv"} | more
    return Benchmark(name, f"harness.datasets.layouts.{layout}", summary, rules=rules, aliases=aliases, **fields)


def _otb(name: str, summary: str, *aliases: str) -> Benchmark:
    return _benchmark(
        name, "otb:OtbLayout", summary, _OTB_RULES, *aliases, table="otb.tsv",
        source="harness.datasets.download.sites:OtbSite", address="seq/", download_folder="otb",
    )  # fmt: skip


def _vot(
    year: int, stack: str, overlap: str, eao: tuple[int, int] | None, videos: int = 0, protocol: str = "reset"
) -> Benchmark:
    """`videos` is the year whose sequences this one has."""
    rules = Rules(overlap, overlap != "vot2013", eao, first_row_is_code=True, repeat_previous_box=False)
    return _benchmark(
        f"vot{year}", "vot:VotLayout", f"The VOT{year} challenge{', for boxes' * (stack == 'stb')}", rules,
        protocol=protocol, table=f"vot{videos or year}.tsv",
        source="harness.datasets.download.sites:VotSite", address=f"vot{year}/{stack}/description.json",
    )  # fmt: skip


def _recent_vot(name: str, summary: str, path: str, size: int, protocol: str, overlap: str, **rules: Any) -> Benchmark:
    """One with masks, absences, several targets or other channels. `path` leads to its description."""
    return _benchmark(
        name, "vot:VotLayout", summary, replace(_RECENT_VOT_RULES, overlap=overlap, **rules), protocol=protocol,
        table=None, size=size, source="harness.datasets.download.sites:VotSite", address=f"{path}/description.json",
    )  # fmt: skip


def _recent_vots() -> Iterator[Benchmark]:
    for name, summary, path, size in [
        ("vot2020", "The VOT2020 challenge", "vot2020/shortterm", 60),
        ("vot2021", "The VOT2021 challenge", "vot2021/shortterm", 60),
        ("vot2022-sts", "The VOT2022 challenge, for masks", "vot2022/sts", 62),
        ("vot2022-rgbd", "VOT2022's colour and depth", "vot2022/rgbd", 127),
        ("vot2022-depth", "VOT2022's depth alone", "vot2022/depth", 127),
        ("vot2019-rgbt", "VOT2019's colour and infrared", "vot2019/rgbtir/meta", 60),
        ("vot2020-rgbt", "VOT2020's colour and infrared", "vot2020/rgbtir/meta", 60),
    ]:
        yield _recent_vot(name, summary, path, size, "multistart-rgbt" if "rgbt" in name else "multistart", "vot2020")
    for year, path in [(2018, "2018/longterm"), *((y, "2019/longterm") for y in (2019, 2020, 2021)), (2022, "2022/lt")]:
        summary, size = f"VOT{year}'s long-term challenge", 35 if year == 2018 else 50
        yield _recent_vot(f"votlt{year}", summary, f"vot{path}", size, "longterm", "vot2020")
    for year in (2019, 2020, 2021):
        summary = f"VOT{year}'s colour and depth, long-term"
        yield _recent_vot(f"vot{year}-rgbd", summary, "vot2019/rgbd", 80, "longterm-rgbd", "vot2020")
    for year in (2023, 2024, 2025):
        summary = f"The VOTS{year} challenge, scored by its server"
        yield _recent_vot(f"vots{year}", summary, "vots2023/dataset", 144, "vots", "vot2023", hidden_truth=True)
    yield _recent_vot("vots-dev", "VOTS's development set", "vots2023/test", 4, "vots", "vot2023")
    for year in (2024, 2025):
        summary = f"VOTSt{year}, whose targets transform, scored by its server"
        yield _recent_vot(f"votst{year}", summary, "vots2024/vost", 71, "vots", "vot2023", hidden_truth=True)
    yield _recent_vot("votst-val", "VOTSt's validation set", "vots2024/vost-val", 70, "vots", "vot2023")


@hookimpl
def harness_annotation_formats() -> list[AnnotationFormat]:
    whole_video = {
        "CVAT for video": "cvat:read_video", "CVAT for images": "cvat:read_images", "Label Studio": "label_studio:read",
        "Anti-UAV": "anti_uav:read", "MOT": "mot:read", "DarkLabel": "darklabel:read",
        "rows that name images": "darklabel:read_named_rows", "a table of frames": "tables:read",
        "a MATLAB timetable": "tables:read_timetable",
    }  # fmt: skip
    per_frame = {"LabelMe": "labelme:read", "Pascal VOC": "voc:read", "YOLO": "yolo:read"}
    return [
        AnnotationFormat(name, f"harness.formats.annotations.{reader}", name in per_frame)
        for name, reader in (whole_video | per_frame).items()
    ]


@hookimpl
def harness_datasets() -> list[Benchmark]:
    return [
        _benchmark(
            "smoke", "smoke:SmokeLayout", "Tiny generated videos", Rules(repeat_previous_box=False), table=None,
            protocol="reset", needs_data=False,
        ),
        _benchmark("folder", "own_data:OwnDataLayout", "Your own frames or videos", _OWN_RULES, table=None),
        _otb("otb2013", "OTB-2013, 51 targets"),
        _otb("otb50", "TB-50, which is not OTB-2013"),
        _otb("otb100", "OTB-100", "otb2015"),
        _vot(2013, "dataset", "vot2013", None),
        _vot(2014, "dataset", "vot2013", None),
        _vot(2015, "dataset", "vot", (108, 371), videos=2016),
        _vot(2016, "main", "vot", (108, 371)),
        _vot(2017, "main", "vot", (100, 356)),
        _vot(2018, "main", "vot", (100, 356), videos=2017),
        _vot(2019, "main", "vot", (46, 291)),
        _vot(2022, "stb", "vot2023", (115, 755), protocol="multistart"),
        *_recent_vots(),
        _benchmark(
            "vot-folder", "vot:VotLayout", "Any folder in VOT's format", _RECENT_VOT_RULES, table=None,
            protocol="multistart",
        ),
        _benchmark(
            "davis2017-val", "davis:DavisLayout", "DAVIS 2017's validation set", _DAVIS_RULES, protocol="davis",
            source="harness.datasets.download.davis_site:DavisSite", address="davis/DAVIS-2017-trainval-480p.zip",
        ),
        _benchmark("got10k-val", "got10k:Got10kLayout", "GOT-10k's validation set", _GOT10K_RULES, "got10k_val"),
        _benchmark(
            "got10k-test", "got10k:Got10kLayout", "GOT-10k's test set, scored by its server",
            replace(_GOT10K_RULES, hidden_truth=True), "got10k_test",
        ),
        _benchmark("lasot", "lasot:LasotLayout", "LaSOT's test set", _OTB_RULES),
        _benchmark("uav123", "uav:UavLayout", "UAV123", _OTB_RULES),
        _benchmark("uav20l", "uav:UavLayout", "UAV20L, the long videos of UAV123", _OTB_RULES),
        _benchmark(
            "trackingnet", "trackingnet:TrackingNetLayout", "TrackingNet's test set, scored by its server",
            replace(_TRACKINGNET_RULES, hidden_truth=True), "trackingnet-test", table=None, size=511,
        ),
        _benchmark(
            "trackingnet-train", "trackingnet:TrackingNetLayout", "TrackingNet's training chunks", _TRACKINGNET_RULES,
            table=None, size=30132,
        ),
        _benchmark("nfs30", "nfs:Nfs30Layout", "Need for Speed at 30 fps", Rules(), "nfs", table="nfs.tsv"),
        _benchmark("nfs240", "nfs:Nfs240Layout", "Need for Speed at 240 fps", Rules(), table="nfs.tsv"),
        _benchmark("tcolor128", "tcolor:TColorLayout", "TColor-128, 129 targets", _OTB_RULES, "tc128"),
    ]  # fmt: skip
