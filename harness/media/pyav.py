"""PyAV, which only videos need."""

from typing import Any

from harness.errors import HarnessError


def import_av() -> Any:
    try:
        import av
    except ImportError:
        raise HarnessError(
            "Videos need PyAV, which is the `video` extra. Install it: python -m pip install av"
        ) from None
    return av
