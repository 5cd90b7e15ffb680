"""The built-in adapters."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from harness.hookspecs import hookimpl
from harness.trackers.description import Adapter
from harness.trackers.parameters import ANY_OTHER, parameters_of

_ADAPTED = "harness.trackers.adapters.adapted"


@dataclass(kw_only=True)
class _Checkout:
    repo: Annotated[Path, "The checkout's folder"]
    python: Annotated[str | None, "The interpreter of its own environment"] = None
    cuda_as_cpu: Annotated[bool, "Without a GPU, let .cuda() do nothing"] = False


@dataclass(kw_only=True)
class _Pysot(_Checkout):
    config: Annotated[Path, "Its YAML file"]
    snapshot: Annotated[Path, "Its checkpoint"]


@dataclass(kw_only=True)
class _Pytracking(_Checkout):
    name: Annotated[str, "Such as dimp or ostrack"]
    config: Annotated[str, "Its parameter file or experiment, such as dimp50"]
    checkpoint: Annotated[Path | None, "In place of the one that the configuration names"] = None


@dataclass(kw_only=True)
class _Got10k(_Checkout):
    tracker: Annotated[str, "package.module:Class"]


@hookimpl
def harness_adapters() -> list[Adapter]:
    return [
        Adapter(name, f"{_ADAPTED}:{name}", summary, (*parameters_of(kind), ANY_OTHER), f"{_ADAPTED}:wrap_{name}")
        for name, kind, summary in [
            ("got10k", _Got10k, "A checkout with a got10k tracker"),
            ("pysot", _Pysot, "A checkout of pysot or a fork"),
            ("pytracking", _Pytracking, "A checkout of pytracking, Stark, OSTrack or a fork"),
        ]
    ]
