"""The built-in protocols."""

from harness.descriptions import Lazy
from harness.hookspecs import hookimpl


@hookimpl
def harness_protocols() -> list[Lazy]:
    return [
        Lazy("ope", "One pass from the first frame", "harness.protocols.one_pass:OPE"),
        Lazy("reset", "Initialise again five frames after each failure", "harness.protocols.reset:RESET"),
        Lazy("tre", "OTB's temporal robustness: 20 starting frames", "harness.protocols.robustness:TRE"),
        Lazy("sre", "OTB's spatial robustness: 12 disturbed first boxes", "harness.protocols.robustness:SRE"),
        Lazy("unsupervised", "VOT's name for one pass", "harness.protocols.one_pass:UNSUPERVISED"),
        Lazy("realtime", "As reset, at 20 fps: a slow tracker misses frames", "harness.protocols.realtime:REALTIME"),
        Lazy("multistart", "VOT since 2020: a run from each anchor frame", "harness.protocols.multistart:MULTISTART"),
        Lazy("multistart-realtime", "As multistart, at the video's rate", "harness.protocols.multistart:REALTIME"),
        Lazy("multistart-rgbt", "The same, in the folder that VOT-RGBT uses", "harness.protocols.multistart:RGBT"),
        Lazy("longterm", "One pass with confidences, in which targets leave", "harness.protocols.long_term:LONG_TERM"),
        Lazy("longterm-rgbd", "The same, in the folder that VOT-RGBD uses", "harness.protocols.long_term:RGBD"),
        Lazy("redetection", "The target jumps across a black canvas", "harness.protocols.long_term:REDETECTION"),
        Lazy("vots", "VOT since 2023: one pass through all the targets", "harness.protocols.vots:VOTS"),
        Lazy("davis", "DAVIS: one pass through all the objects, for J and F", "harness.protocols.davis:DAVIS"),
    ]
