"""What is known to decide a tracker's boxes before it has seen a frame."""

import json
from dataclasses import asdict, dataclass
from typing import Any

_WAY_OF_RUNNING = ("batched", "task")


@dataclass(frozen=True)
class Task:
    seed: int
    repetitions: int | str
    protocol: dict[str, Any]
    rules: dict[str, Any]
    hardware: dict[str, Any] | None = None
    """With the number of workers, under a protocol in which speed decides the boxes."""


@dataclass(frozen=True)
class Identity:
    tracker: str
    params: dict[str, Any]
    path_params: list[str]
    """The parameters that name a file or a folder. What is there counts, and the name does not."""
    source: str
    memory: str | None
    """The hash of the code and the values that a class or an instance from Python can reach."""
    first_region: str
    device: str
    precision: str | None
    weights: str | None
    """The tracker's own hash of them. One that gives it is believed to have no others."""
    fingerprint: dict[str, Any]
    """Whatever else its `fingerprint` returned."""
    batched: bool = False
    task: Task | None = None

    def stored(self) -> dict[str, Any]:
        return json.loads(json.dumps(asdict(self)))


def without_paths(identity: dict[str, Any]) -> dict[str, Any]:
    paths = dict.fromkeys(identity.get("path_params", ()), "a path")
    return identity | {"params": identity.get("params", {}) | paths, "path_params": None}


def differences(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    """How two stored identities differ, in words."""
    # An output's folder is a path only once it exists.
    paths = {"path_params": set(old.get("path_params") or ()) & set(new.get("path_params") or ())}
    return _differences(without_paths(old | paths), without_paths(new | paths))


def tracker_differences(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    """The same for one tracker's runs under two protocols."""
    # Sets from before there was a `task` have its fields beside the others.
    ignored = dict.fromkeys([*_WAY_OF_RUNNING, *Task.__annotations__, "workers", "imported"])
    return differences(old | ignored, new | ignored)


def _differences(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    found = []
    for key in {**old, **new}:
        before, after = old.get(key), new.get(key)
        if isinstance(before, dict) and isinstance(after, dict):
            found += _differences(before, after)
        elif before != after:
            is_readable = len(f"{before}{after}") < 60
            found.append(f"{key} (was {before}, now {after})" if is_readable else key)
    return found
