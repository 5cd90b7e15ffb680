"""Messages between two Pythons. They hold only built-in types, and their arrays go through shared memory."""

from __future__ import annotations

import functools
import io
import mmap
import operator
import os
import pickle
from multiprocessing.connection import Connection
from typing import Any

import numpy as np

DONE, FAILED, HEARD = "done", "failed", "heard"
"""The answer to a request, and what may come before it: a file or a variable that the tracker has read."""
_PROTOCOL = 4


class Wire:
    """The two ends take turns to send arrays."""

    def __init__(self, socket: int, memory: int) -> None:
        """Both are descriptors, and are this wire's to close."""
        self._connection, self._file = Connection(socket), os.fdopen(memory, "r+b")
        self._memory: Any = b""
        self._end = 0

    def send(self, *message: Any) -> None:
        stream, self._end = io.BytesIO(), 0
        pickler = _Pickler(stream, _PROTOCOL)
        pickler.wire = self
        pickler.dump(message)
        self._connection.send_bytes(stream.getvalue())

    def send_plain(self, *message: Any) -> None:
        """Without arrays, and so at any time."""
        self._connection.send_bytes(pickle.dumps(message, _PROTOCOL))

    def receive(self) -> tuple[Any, ...]:
        unpickler = _Unpickler(io.BytesIO(self._connection.recv_bytes()))
        unpickler.wire = self
        return unpickler.load()

    def close(self) -> None:
        self._connection.close()
        self._file.close()

    def _put(self, item: Any) -> tuple[int, tuple[int, ...], str] | None:
        if not hasattr(type(item), "__array__"):
            return None
        array = np.asarray(item.detach().cpu() if hasattr(item, "detach") else item)
        if array.dtype.hasobject:
            array = array.astype(float)
        place = self._end, array.shape, array.dtype.str
        self._end += array.nbytes
        self._view(*place)[...] = array
        return place

    def _view(self, start: int, shape: tuple[int, ...], dtype: str) -> np.ndarray:
        end = start + functools.reduce(operator.mul, shape, np.dtype(dtype).itemsize)
        if end >= len(self._memory):
            self._file.truncate(max(end + 1, os.fstat(self._file.fileno()).st_size))
            self._memory = mmap.mmap(self._file.fileno(), 0)
        return np.ndarray(shape, dtype, self._memory, start)


class _Pickler(pickle.Pickler):
    wire: Wire

    def persistent_id(self, item: Any) -> Any:
        return self.wire._put(item)


class _Unpickler(pickle.Unpickler):
    wire: Wire

    def persistent_load(self, place: Any) -> Any:
        array = self.wire._view(*place)
        return array.copy() if array.ndim else array.item()
