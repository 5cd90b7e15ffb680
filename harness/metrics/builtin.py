"""The built-in metrics. The first that applies to a protocol ranks its trackers."""

from typing import Any

from harness.hookspecs import hookimpl


@hookimpl
def harness_metrics() -> list[Any]:
    from harness.metrics import eao, multistart, one_pass, reset, speed

    return [*eao.METRICS, *reset.METRICS, *multistart.METRICS, *one_pass.METRICS, *speed.METRICS]
