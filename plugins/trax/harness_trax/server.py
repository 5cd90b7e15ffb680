"""One of the harness's trackers as a TraX tracker."""

import contextlib
import os
import socket
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import harness
from harness.geometry.shapes import Region
from harness.media.images import read_image
from harness.trackers.calls import ONLY_TARGET, Calls, Shown
from harness_trax import wire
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


def serve(tracker: Any, name: str, requests: Iterable[bytes], replies: IO[bytes]) -> None:
    def send(message: Message) -> None:
        # The toolkit reads both outputs from one pipe, and sees a message only at the start of a line.
        replies.write(b"\n" + bytes(message))
        replies.flush()

    formats = {"trax.region": "rectangle;polygon;", "trax.image": "path;", "trax.channels": "color;"}
    send(Message("hello", [], {"trax.version": "4", "trax.name": name} | formats))
    try:
        _answer(tracker, filter(None, map(Message.parse, requests)), send)
    except Exception as error:
        send(Message("quit", [], {"trax.reason": f"{type(error).__name__}: {error}"}))
        raise


def _answer(tracker: Any, messages: Iterable[Message], send: Callable[[Message], None]) -> None:
    target: Region | None = None
    calls, is_tracking = Calls(tracker), False
    for message in messages:
        if message.kind == "quit":
            return
        if message.kind == "initialize":
            if len(message.arguments) > 1 or (target and message.arguments):
                raise harness.HarnessError("Only one object at a time, under TraX 4, can be tracked.")
            target, is_tracking = wire.parse_region(message.arguments[0]) if message.arguments else None, False
            continue
        if message.kind != "frame" or not message.arguments or not (target or is_tracking):
            raise harness.HarnessError(f"The TraX message {message.kind!r} makes no sense here.")
        path = Path(message.arguments[0].removeprefix("file://"))
        shown = Shown(read_image(path), path)
        if target:
            state = calls.start(shown, {ONLY_TARGET: target})
            prediction, target, is_tracking = harness.Prediction(target), None, True
        else:
            [[prediction]] = calls.step([state], [shown])
        values = {name: repr(value) for name, value in prediction.values.items()}
        send(Message("state", [wire.format_region(prediction.region)], values))
