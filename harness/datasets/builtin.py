"""The built-in benchmarks."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from harness.datasets.benchmark import Benchmark, Rules, Stack
from harness.descriptions import AnnotationFormat
from harness.hookspecs import hookimpl

_OTB_RULES = Rules(pixel_base=1)
_LASOT_RULES = replace(_OTB_RULES, repeats_for_any_nan=True, surplus_rows="cut")
_TCOLOR_RULES = replace(_OTB_RULES, invalid_truth="none", missing_rows="left out")
_NFS_RULES = Rules(surplus_rows="cut")
_OWN_RULES = Rules(repeat_previous_box=False, skip_absent_frames=True)
_GOT10K_RULES = Rules(
    clip=True, repeat_previous_box=False, skip_absent_frames=True, skip_first_frame=True, clamp_boxes=True,
    one_pass_scores="pooled",
)  # fmt: skip
_RECENT_VOT_RULES = Rules(
    "vot2023", True, (115, 755), first_row_is_code=True, repeat_previous_box=False, skip_first_frame=True
)
_DAVIS_RULES = Rules(clip=True, repeat_previous_box=False, skip_absent_frames=True)
_TRACKINGNET_RULES = Rules(
    repeat_previous_box=False, round_boxes=True, one_pass_scores="areas", missing_rows="missed", missing_files="zeros"
)
_VOT2020_RULES = replace(_RECENT_VOT_RULES, overlap="vot2020")

_PYSOT = "pysot:PysotLayout"
_VOT_SITE = "harness.datasets.download.sites:VotSite"
_WITH_RESETS = ("reset", "realtime", "unsupervised")
_FROM_ANCHORS = ("multistart", "multistart-realtime", "unsupervised")
# Under their protocols and rules: name, stack, the path of the description, number of sequences, summary.
_RECENT_VOTS = [
    (_FROM_ANCHORS, _VOT2020_RULES, [
        ("vot2020", "vot2020/shortterm", "vot2020/shortterm", 60, "The VOT2020 challenge"),
        ("vot2021", "vot2021/shortterm", "vot2021/shortterm", 60, "The VOT2021 challenge"),
        ("vot2022-sts", "vot2022/shortterm", "vot2022/sts", 62, "The VOT2022 challenge, for masks"),
    ]),
    (("multistart",), _VOT2020_RULES, [
        ("vot2022-rgbd", "vot2022/rgbd", "vot2022/rgbd", 127, "VOT2022's colour and depth"),
        ("vot2022-depth", "vot2022/depth", "vot2022/depth", 127, "VOT2022's depth alone"),
    ]),
    (("multistart-rgbt",), _VOT2020_RULES, [
        ("vot2019-rgbt", "vot2019/rgbtir", "vot2019/rgbtir/meta", 60, "VOT2019's colour and infrared"),
        ("vot2020-rgbt", "vot2020/rgbtir", "vot2020/rgbtir/meta", 60, "VOT2020's colour and infrared"),
    ]),
    (("longterm", "redetection"), _VOT2020_RULES, [
        ("votlt2018", "vot2018/longterm", "vot2018/longterm", 35, "VOT2018's long-term challenge"),
        ("votlt2019", "vot2019/longterm", "vot2019/longterm", 50, "VOT2019's long-term challenge"),
        ("votlt2020", "vot2020/longterm", "vot2019/longterm", 50, "VOT2020's long-term challenge"),
        ("votlt2021", "vot2021/longterm", "vot2019/longterm", 50, "VOT2021's long-term challenge"),
        ("votlt2022", "vot2022/longterm", "vot2022/lt", 50, "VOT2022's long-term challenge"),
    ]),
    (("longterm-rgbd",), _VOT2020_RULES, [
        ("vot2019-rgbd", "vot2019/rgbd", "vot2019/rgbd", 80, "VOT2019's colour and depth, long-term"),
        ("vot2020-rgbd", "vot2020/rgbd", "vot2019/rgbd", 80, "VOT2020's colour and depth, long-term"),
        ("vot2021-rgbd", "vot2021/rgbd", "vot2019/rgbd", 80, "VOT2021's colour and depth, long-term"),
    ]),
    (("vots",), replace(_RECENT_VOT_RULES, hidden_truth=True), [
        ("vots2023", "vots2023", "vots2023/dataset", 144, "The VOTS2023 challenge, scored by its server"),
        ("vots2024", "vots2024/main", "vots2023/dataset", 144, "The VOTS2024 challenge, scored by its server"),
        ("vots2025", "vots2025/main", "vots2023/dataset", 144, "The VOTS2025 challenge, scored by its server"),
        ("votst2024", "vots2024/votst", "vots2024/vost", 71, "VOTSt2024's changing targets, scored by its server"),
        ("votst2025", "vots2025/votst", "vots2024/vost", 71, "VOTSt2025's changing targets, scored by its server"),
    ]),
    (("vots",), _RECENT_VOT_RULES, [
        ("vots-dev", "tests/multiobject", "vots2023/test", 4, "VOTS's development set"),
        ("votst-val", "vots2024/votstval", "vots2024/vost-val", 70, "VOTSt's validation set"),
    ]),
]  # fmt: skip

_AUC, _PRECISION = ("success", "AUC"), ("precision", "P")
# The metrics that papers give as percentages, and the benchmarks' names as they spell them.
_IN_PERCENT = [
    ((_AUC, _PRECISION), {
        "otb2013": "OTB-2013", "otb50": "TB-50", "otb100": "OTB-100", "tcolor128": "TColor-128", "tnl2k": "TNL2K",
        "uav123": "UAV123", "uav20l": "UAV20L", "uav123-10fps": "UAV123@10fps", "dtb70": "DTB70", "uavdt": "UAVDT",
        "visdrone": "VisDrone",
    }),
    ((_AUC,), {"nfs30": "NfS", "nfs240": "NfS at 240 fps"}),
    ((_AUC, ("normalised_precision", "Pnorm"), _PRECISION), {
        "lasot": "LaSOT", "lasot-ext": "LaSOT-ext", "vasttrack": "VastTrack", "trackingnet": "TrackingNet",
        "trackingnet-train": "TrackingNet train",
    }),
    ((("ao", "AO"), ("sr50", "SR0.5"), ("sr75", "SR0.75")), {"got10k-test": "GOT-10k", "got10k-val": "GOT-10k val"}),
    ((("jf", "J&F"), ("j_mean", "J"), ("f_mean", "F")), {"davis2017-val": "DAVIS 2017 val"}),
]  # fmt: skip
_A_R = ("accuracy", "A"), ("robustness", "R")
# By the first word of the protocol. VOT gives fractions.
_IN_VOTS_TABLES = {
    "reset": (("eao", "EAO"), *_A_R),
    "multistart": (("eao", "EAO"), *_A_R),
    "longterm": (("f_score", "F"), ("tracking_precision", "Pr"), ("tracking_recall", "Re")),
    "vots": (("quality", "Q"), *_A_R),
}


def _in_papers(name: str, protocol: str) -> dict[str, Any]:
    for metrics, titles in _IN_PERCENT:
        if name in titles:
            return {"title": titles[name], "customary_metrics": metrics, "in_percent": True}
    title = name.upper().replace("VOTLT", "VOT-LT").replace("VOTST", "VOTSt") if name.startswith("vot") else name
    return {"title": title, "customary_metrics": _IN_VOTS_TABLES.get(protocol.partition("-")[0], ())}


def _benchmark(name: str, layout: str, summary: str, rules: Rules, *aliases: str, **more: Any) -> Benchmark:
    fields: dict[str, Any] = {"table": f"{name}.tsv"} | _in_papers(name, more.get("protocol", "ope")) | more
    return Benchmark(name, f"harness.datasets.layouts.{layout}", summary, rules=rules, aliases=aliases, **fields)


def _layouts(*names: str) -> tuple[str, ...]:
    return tuple(f"harness.datasets.layouts.{name}" for name in names)


def _like_lasot() -> Iterator[Benchmark]:
    kit = _layouts("patterns:LasotKitLayout", _PYSOT)
    row = partial(_benchmark, export_format="lasot")
    exceptions = (("flagged_hits", ()), ("missing_rows", "refused"))
    yield row(
        "lasot", "lasot:LasotLayout", "LaSOT's test set", _LASOT_RULES, other_layouts=kit, in_pytracking=exceptions
    )
    yield row("lasot-ext", "lasot:LasotLayout", "LaSOT's extension", _LASOT_RULES, other_layouts=kit)
    yield row("tnl2k", "patterns:Tnl2kLayout", "TNL2K's test set", replace(_LASOT_RULES, pixel_base=0))
    yield row("vasttrack", "patterns:VastTrackLayout", "VastTrack's test set", _LASOT_RULES)


def _from_drones() -> Iterator[Benchmark]:
    row = partial(_benchmark, export_format="otb")
    uav = partial(row, other_layouts=_layouts("uav:UavKitLayout", _PYSOT))
    exceptions = (("invalid_hits", ("distance", "normalised_distance")),)
    yield uav("uav123", "uav:UavLayout", "UAV123", _OTB_RULES, in_pytracking=exceptions)
    yield uav("uav20l", "uav:UavLayout", "UAV20L, the long videos of UAV123", _OTB_RULES)
    yield uav("uav123-10fps", "uav:UavLayout", "UAV123 at 10 fps", _OTB_RULES)
    yield row("dtb70", "patterns:Dtb70Layout", "DTB70", _OTB_RULES)
    yield row("uavdt", "patterns:UavdtLayout", "UAVDT's single targets", _OTB_RULES)
    yield row("visdrone", "patterns:VisDroneLayout", "VisDrone-SOT's test-dev set", _OTB_RULES)


def _otb(name: str, summary: str, *aliases: str) -> Benchmark:
    return _benchmark(
        name, "otb:OtbLayout", summary, _OTB_RULES, *aliases, table="otb.tsv",
        source="harness.datasets.download.sites:OtbSite", address="seq/", download_folder="otb",
        other_layouts=_layouts(_PYSOT),
    )  # fmt: skip


def _vot(year: int, path: str, overlap: str, eao: tuple[int, int] | None, stack: Stack, videos: int = 0) -> Benchmark:
    """`videos` is the year whose sequences this one has."""
    rules = Rules(overlap, overlap != "vot2013", eao, first_row_is_code=True, repeat_previous_box=False)
    rules = replace(rules, skip_first_frame=year >= 2020)
    return _benchmark(
        f"vot{year}", "vot:VotLayout", f"The VOT{year} challenge{', for boxes' * (path == 'stb')}", rules,
        protocol=stack.protocols[0], stack=stack, table=f"vot{videos or year}.tsv", source=_VOT_SITE,
        address=f"vot{year}/{path}/description.json", other_layouts=_layouts(_PYSOT),
    )  # fmt: skip


def _recent_vots() -> Iterator[Benchmark]:
    """Those with masks, absences, several targets or other channels. Years that share a path share a download."""
    first_users: dict[str, str] = {}
    for protocols, rules, rows in _RECENT_VOTS:
        for name, stack, path, size, summary in rows:
            yield _benchmark(
                name, "vot:VotLayout", summary, rules, protocol=protocols[0], stack=Stack(stack, protocols),
                table=None, size=size, source=_VOT_SITE, address=f"{path}/description.json",
                download_folder=first_users.setdefault(path, name),
            )  # fmt: skip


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
            protocol="reset", needs_data=False, extras=("pair",), protocols_with_extras=("vots", "longterm"),
        ),
        _benchmark("folder", "own_data:OwnDataLayout", "Your own frames or videos", _OWN_RULES, table=None),
        _otb("otb2013", "OTB-2013, 51 targets"),
        _otb("otb50", "TB-50, which is not OTB-2013"),
        _otb("otb100", "OTB-100", "otb2015"),
        _vot(2013, "dataset", "vot2013", None, Stack("vot2013", ("reset",))),
        _vot(2014, "dataset", "vot2013", None, Stack("vot2014", ("reset",))),
        _vot(2015, "dataset", "vot", (108, 371), Stack("vot2015/rgb", ("reset",)), videos=2016),
        _vot(2016, "main", "vot", (108, 371), Stack("vot2016/rgb", ("reset", "unsupervised"))),
        _vot(2017, "main", "vot", (100, 356), Stack("vot2017", _WITH_RESETS)),
        _vot(2018, "main", "vot", (100, 356), Stack("vot2018/shortterm", _WITH_RESETS), videos=2017),
        _vot(2019, "main", "vot", (46, 291), Stack("vot2019/shortterm", _WITH_RESETS)),
        _vot(2022, "stb", "vot2023", (115, 755), Stack("vot2022/shorttermbox", _FROM_ANCHORS)),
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
        *_like_lasot(),
        *_from_drones(),
        _benchmark(
            "trackingnet", "trackingnet:TrackingNetLayout", "TrackingNet's test set, scored by its server",
            replace(_TRACKINGNET_RULES, hidden_truth=True), "trackingnet-test", table=None, size=511,
        ),
        _benchmark(
            "trackingnet-train", "trackingnet:TrackingNetLayout", "TrackingNet's training chunks", _TRACKINGNET_RULES,
            table=None, size=30132,
        ),
        _benchmark(
            "nfs30", "nfs:Nfs30Layout", "Need for Speed at 30 fps", _NFS_RULES, "nfs", table="nfs.tsv",
            other_layouts=_layouts("patterns:RepackedNfsLayout", _PYSOT),
        ),
        _benchmark("nfs240", "nfs:Nfs240Layout", "Need for Speed at 240 fps", _NFS_RULES, table="nfs.tsv"),
        _benchmark("tcolor128", "tcolor:TColorLayout", "TColor-128, 129 targets", _TCOLOR_RULES, "tc128"),
    ]  # fmt: skip
