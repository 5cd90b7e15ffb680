"""The built-in metrics. The first that applies to a protocol ranks its trackers."""

from typing import Any

from harness.hookspecs import hookimpl


@hookimpl
def harness_metrics() -> list[Any]:
    from harness.metrics import davis, eao, long_term, multistart, one_pass, reset, speed, vots

    modules = eao, reset, multistart, one_pass, long_term, vots, davis, speed
    return [metric for module in modules for metric in module.METRICS]
