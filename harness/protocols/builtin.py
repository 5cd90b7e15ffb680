"""The built-in protocols."""

from harness.descriptions import Lazy
from harness.hookspecs import hookimpl


@hookimpl
def harness_protocols() -> list[Lazy]:
    return [
        Lazy("ope", "One pass from the first frame", "harness.protocols.one_pass:OPE"),
        Lazy("reset", "Initialise again five frames after each failure", "harness.protocols.reset:RESET"),
    ]
