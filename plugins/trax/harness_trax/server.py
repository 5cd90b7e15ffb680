"""One of the harness's trackers as a TraX tracker."""

import contextlib
import os
import socket
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any

import harness
from harness.geometry.shapes import Region
from harness_trax import images, regions
from harness_trax.targets import Targets
from harness_trax.wire import Message


@contextlib.contextmanager
def connection() -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """The streams from and to the toolkit: the local port in TRAX_SOCKET, else standard input and output."""
    if port := os.environ.get("TRAX_SOCKET"):
        with socket.create_connection(("127.0.0.1", int(port.rpartition(":")[2]))) as link:
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            yield link.makefile("rb"), link.makefile("wb")
    else:
        with open(0, "rb", closefd=False) as requests, os.fdopen(os.dup(1), "wb") as replies:
            os.dup2(2, 1)  # what the tracker prints is not a message
            yield requests, replies


def serve(load: Callable[[], Any], name: str, requests: Iterable[bytes], replies: IO[bytes]) -> None:
    """Each call of `load` gives another of the tracker."""

    def send(message: Message) -> None:
        # The toolkit reads both outputs from one pipe, and sees a message only at the start of a line.
        replies.write(b"\n" + bytes(message))
        replies.flush()

    tracker = load()
    hello = _hello(tracker, name)
    send(hello)
    try:
        for state in _states(Targets(tracker, load), hello, filter(None, map(Message.parse, requests))):
            send(state)
    except Exception as error:
        send(Message("quit", [], {"trax.reason": f"{type(error).__name__}: {error}"}))
        raise


def _hello(tracker: Any, name: str) -> Message:
    # The TraX library converts a type that is not listed. It misplaces the mask that it makes of a polygon, and its
    # polygon of a mask or a box is a pixel short, so those are taken as they are and converted here, as in a run.
    takes_masks = getattr(tracker, "first_region", None) == "mask"
    declared = {
        "trax.version": "4",
        "trax.name": name,
        "trax.region": "mask;polygon;" if takes_masks else "rectangle;polygon;mask;",
        "trax.image": "path;",
        "trax.channels": "".join(f"{channel};" for channel in images.channels_for(getattr(tracker, "needs", ()))),
    }
    return Message("hello", [], declared | ({"trax.multiobject": "1"} if getattr(tracker, "multi_target", 0) else {}))


def _states(targets: Targets, hello: Message, messages: Iterable[Message]) -> Iterator[Message]:
    new: list[Region] = []
    for message in messages:
        if message.kind == "quit":
            return
        if message.kind == "initialize" and len(message.arguments) > 1:
            raise harness.HarnessError("The client speaks a version of TraX before 4.")
        if message.kind == "initialize" and not message.arguments:
            new.clear()
            targets.clear()
        elif message.kind == "initialize":
            if "trax.multiobject" not in hello.properties:
                if new:
                    raise harness.HarnessError("This tracker follows one target at a time.")
                targets.clear()
            new.append(_first_region(message.arguments[0]))
        elif message.kind == "frame" and (new or targets):
            shown = images.shown(hello.listed("trax.channels"), message.arguments)
            for prediction in [*targets.follow(shown), *targets.add(shown, new)]:
                values = {name: repr(value) for name, value in prediction.values.items()}
                yield Message("state", [regions.text_of(prediction.region)], values)
            new = []
        else:
            raise harness.HarnessError(f"The TraX message {message.kind!r} makes no sense here.")


def _first_region(text: str) -> Region:
    try:
        return regions.parsed(text)
    except ValueError as error:
        raise harness.HarnessError(f"A target cannot be started: {error}.") from None
