"""Builds a tracker from its SPEC, and says what decides its boxes."""

import inspect
import json
from dataclasses import dataclass
from typing import Any

from harness.descriptions import resolve
from harness.execution.source import source_digest
from harness.execution.spec import TrackerSpec
from harness.parameters import resolve_values


@dataclass(frozen=True)
class LoadedTracker:
    tracker: Any
    identity: dict[str, Any]


def load_tracker(spec: TrackerSpec, device: str) -> LoadedTracker:
    info = spec.describe()
    params = resolve_values(info.parameters, spec.settings)
    factory = resolve(info.factory)
    takes_device = "device" in inspect.signature(factory).parameters
    tracker = factory(**params, **({"device": device} if takes_device else {}))
    identity = {
        "tracker": info.name,
        "params": json.loads(json.dumps(params, default=str)),
        "source": source_digest(factory),
        "first_region": getattr(tracker, "first_region", "area"),
        **getattr(tracker, "fingerprint", dict)(),
    }
    return LoadedTracker(tracker, identity)
