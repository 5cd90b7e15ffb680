"""What a tracker has raised, in one line."""

from harness.errors import HarnessError, one_line
from harness.trackers.portable.faults import Fault, explanation


def failure_line(error: BaseException) -> str:
    if isinstance(error, Fault):
        return one_line(HarnessError(error))
    reason = None if isinstance(error, HarnessError) else explanation(error, is_checkout=False)
    return f"{one_line(error).rstrip('.')}. {reason}" if reason else one_line(error)
