"""Finds plugins, and looks up what they register by name."""

import functools
import importlib
import sys
from contextlib import redirect_stdout
from importlib import metadata
from typing import Any, Literal

import pluggy

from harness import hookspecs
from harness.descriptions import Lazy, resolve
from harness.errors import HarnessError, UsageError, unknown

Kind = Literal[
    "tracker", "adapter", "dataset", "annotation_format", "protocol", "metric", "paper", "executor", "command"
]
_BUILT_IN = ("datasets", "trackers.adapters", "protocols", "metrics", "execution", "cli")

broken_plugins: dict[str, str] = {}
"""Why each plugin that could not be loaded failed. It breaks nothing else."""


@functools.cache
def plugin_manager() -> pluggy.PluginManager:
    manager = pluggy.PluginManager("harness")
    manager.add_hookspecs(hookspecs)
    for package in _BUILT_IN:
        manager.register(importlib.import_module(f"harness.{package}.builtin"))
    for entry_point in metadata.entry_points(group="harness"):
        try:
            with redirect_stdout(sys.stderr):  # a plugin's banner must not end up in --json
                manager.register(entry_point.load(), entry_point.name)
        except (Exception, SystemExit) as error:
            broken_plugins[entry_point.name] = f"{type(error).__name__}: {error}"
    return manager


def _offers(kind: Kind) -> list[tuple[str, Any]]:
    offers: list[tuple[str, Any]] = []
    # Called one by one, so that a hook that raises costs only its own plugin.
    for hook in getattr(plugin_manager().hook, f"harness_{kind}s").get_hookimpls():
        try:
            with redirect_stdout(sys.stderr):
                offers += [(hook.plugin_name, item) for item in hook.function() or () if item.name]
        except (Exception, SystemExit) as error:
            broken_plugins[hook.plugin_name] = f"{type(error).__name__}: {error}"
    return offers


def described(kind: Kind) -> list[Any]:
    """Everything of one kind as it was registered, with nothing lazy loaded."""
    return [item for _, item in _offers(kind)]


def find(kind: Kind, name: str) -> Any:
    """The one thing of this kind with this name or alias, loaded."""
    offers = _offers(kind)
    matches = [(plugin, item) for plugin, item in offers if name in _names(item)]
    if not matches:
        error = unknown(kind, name, [alias for _, item in offers for alias in _names(item)])
        if broken_plugins:
            raise UsageError(f"{error} Plugins failed to load ({', '.join(broken_plugins)}): see `harness list`.")
        raise error
    if len(matches) > 1:
        plugins = " and ".join(plugin for plugin, _ in matches)
        raise HarnessError(f"The {kind} {name!r} is registered by {plugins}. Rename or remove one.")
    item = matches[0][1]
    try:
        return resolve(item.target) if isinstance(item, Lazy) else item
    except Exception as error:
        raise HarnessError(f"The {kind} {name!r} cannot be loaded: {type(error).__name__}: {error}") from error


def _names(item: Any) -> tuple[str, ...]:
    return (item.name, *getattr(item, "aliases", ()))
