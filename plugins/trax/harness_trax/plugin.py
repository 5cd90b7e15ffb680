"""Registers `harness trax`, and a tracker for each section of the trackers.ini files that are found."""

from typing import Any

import harness
from harness.trackers.parameters import Parameter
from harness_trax.ini import Section, find_sections


def _describe(section: Section) -> harness.TrackerInfo:
    def factory(**arguments: str) -> Any:
        from harness_trax.client import TraxTracker

        return TraxTracker(section, arguments)

    parameters = tuple(Parameter(name, value, str) for name, value in section.with_prefix("arg_").items())
    summary = f"{section.settings.get('label', section.name)}, from {section.file}"
    return harness.TrackerInfo(f"trax-{section.name}", factory, summary, parameters)


@harness.hookimpl
def harness_trackers() -> list[harness.TrackerInfo]:
    return [_describe(section) for section in find_sections()]


@harness.hookimpl
def harness_commands() -> list[harness.Lazy]:
    return [harness.Lazy("trax", "Serve a tracker to the VOT toolkit.", "harness_trax.cli:command")]
