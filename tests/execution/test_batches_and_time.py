"""Batches, the sizing of workers, the frame supply, and what is timed."""

import ctypes
import os
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from support.running import boxes, clips, only_set, tracker_file

import harness
from harness import machine
from harness.execution import efo, supply
from harness.execution.executor import Setup, TrackerFacts
from harness.execution.workers.local import worker_devices
from harness.trackers.spec import TrackerSpec

pytestmark = pytest.mark.usefixtures("marked_replays")

BATCHED = """
class T(harness.BatchTracker):
    deterministic, batch_size = True, 3

    def start(self, image, box):
        return {"box": box, "first": box.x}

    def step(self, states, images):
        note("widths", len(states))
        for state, image in zip(states, images):
            if state["first"] == 2 and image[0, 0, 0] == 3 and "FAULT" in os.environ:
                eval(os.environ["FAULT"])
            state["box"] = state["box"]._replace(x=state["box"].x + image[0, 0, 0] % 4)
        return [harness.Prediction(state["box"], {"frame": image[0, 0, 0]}) for state, image in zip(states, images)]
"""


def widths(folder):
    return [int(width) for width in (folder / "widths").read_text().split()]


@pytest.mark.parametrize(("protocol", "workers"), [("ope", 0), ("reset", 1), ("reset", 2), ("multistart", 0)])
def test_a_batch_gives_one_streams_boxes_and_never_its_fps(tmp_path, protocol, workers):
    spec, lengths = tracker_file(tmp_path, BATCHED), [24, 21, 30, 22, 28, 23, 25]
    options = {"data": clips(tmp_path / "data", lengths), "protocol": protocol}
    (batched,) = harness.run(spec, "folder", workers=workers, **options)
    metrics = harness.report(json=True)[0]["metrics"]
    assert max(widths(tmp_path)) == batched.manifest.provenance["batch size"] == 3
    assert metrics["batched_fps"] > 0 and metrics.get("fps") is None and metrics.get("efo") is None

    (single,) = harness.run(spec, "folder", workers=0, batch=1, **options)
    metrics = harness.report(json=True)[0]["metrics"]
    assert metrics["fps"] > 0 and metrics.get("batched_fps") is None
    assert boxes(single) == boxes(batched)


@pytest.mark.parametrize(("workers", "fault"), [(0, "1 / 0"), (1, "1 / 0"), (1, "os._exit(1)")])
def test_a_failed_batch_is_run_again_one_sequence_at_a_time(tmp_path, monkeypatch, workers, fault):
    monkeypatch.setenv("FAULT", fault)
    with pytest.raises(harness.HarnessError, match=r"failed on s2\."):
        harness.run(tracker_file(tmp_path, BATCHED), "folder", data=clips(tmp_path / "data", [6] * 7), workers=workers)
    assert only_set().unfinished() == ["s2"]
    assert widths(tmp_path)[:4] == [3] * 4 and widths(tmp_path)[-13:] == [1] * 13


def test_decoding_initialisation_and_update_are_timed_apart_without_warm_up(tmp_path, monkeypatch):
    clock, read = ctypes.pointer(ctypes.c_double()), harness.ImageFiles._read  # where no copy of the tracker reaches

    def spend(seconds):
        clock[0] += seconds

    class Timed(harness.Tracker):
        def init(self, image, box):
            self.box, self.is_warm = box, False
            spend(0.5)

        def update(self, image):
            spend(0.02 if self.is_warm else 9)
            self.is_warm = True
            return self.box

    monkeypatch.setattr(time, "perf_counter", lambda: clock[0])
    monkeypatch.setattr(harness.ImageFiles, "_read", lambda *arguments: spend(0.1) or read(*arguments))
    monkeypatch.setattr(machine, "cores", lambda: 1)
    monkeypatch.setattr(efo, "unit", lambda: 0.2)
    harness.run(Timed, "folder", data=clips(tmp_path / "data", [8, 6]), workers=0)
    metrics = harness.report(json=True)[0]["metrics"]
    expected = {"fps": 50, "efo": 10, "init_ms": 500, "decode_ms": 100}
    assert {name: metrics[name] for name in expected} == pytest.approx(expected)


def test_workers_compute_on_one_thread_and_take_the_longest_first(tmp_path):
    body = """
    import cv2, threadpoolctl
    class T(harness.Tracker):
        needs_paths = True
        def __init__(self):
            note("notes", "loaded")
        def init(self, image, box):
            self.box = box
            note("notes", self.frame_path.parent.name)
            assert {cv2.getNumThreads(), *(pool["num_threads"] for pool in threadpoolctl.threadpool_info())} == {1}
        def update(self, image):
            assert int(self.frame_path.stem) == image[0, 0, 0] + 1
            return self.box
        def close(self):
            note("notes", "closed")
    """
    (results,) = harness.run(
        tracker_file(tmp_path, body), "folder", data=clips(tmp_path / "data", [3, 9, 5]), workers=1
    )
    assert (tmp_path / "notes").read_text().split() == ["loaded", "closed", "s1", "s2", "s0", "closed"]
    assert {"cpu", "workers", "batch size", "numpy", "harness", "annotations"} <= results.manifest.provenance.keys()


@pytest.mark.parametrize(
    ("options", "kind", "gigabytes", "jobs", "expected"),
    [
        ({}, "cpu", 0.1, 60, ["auto"] * 16),
        ({}, "cpu", 0.1, 3, ["auto"] * 3),
        ({}, "cpu", 10, 60, ["auto"] * 4),
        ({}, "cpu", 100, 60, ["auto"]),
        ({"threads": 8}, "cpu", 0.1, 60, ["auto"] * 2),
        ({}, "cuda", 1, 60, ["auto", "cuda:1", "cuda:2"]),
        ({"device": "cuda:2"}, "cuda", 1, 60, ["cuda:2"]),
        ({"device": "cuda:0,cuda:2", "workers": 3}, "cuda", 1, 60, ["cuda:0", "cuda:2", "cuda:0"]),
    ],
)
def test_workers_are_sized_to_cores_memory_and_gpus(monkeypatch, options, kind, gigabytes, jobs, expected):
    monkeypatch.setattr(machine, "cores", lambda: 16)
    monkeypatch.setattr(machine, "available_memory", lambda: 64 << 30)
    facts = TrackerFacts(SimpleNamespace(device=kind), {}, None, {}, True, 1, 3, int(gigabytes * 2**30))
    assert worker_devices(replace(Setup(TrackerSpec.parse("static")), **options), facts, jobs) == expected


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="control groups are Linux's")
def test_a_control_group_above_the_process_limits_it(tmp_path, monkeypatch):
    (tmp_path / "job/step").mkdir(parents=True)
    for name, text in {
        "job/cpu.max": "350000 100000",
        "job/step/cpu.max": "max 100000",
        "job/memory.max": "1000",
    }.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "_text", lambda path: "0::/job/step\n")
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(64))
    assert (machine.cores(), machine.available_memory()) == (3, 1000)


@pytest.mark.parametrize("order", [range(100), range(99, -1, -1), [0, 1, 6, 7, 7, 50, 49, 99, 0]])
def test_frames_are_decoded_ahead_but_only_so_far(order):
    submitted = []

    class Numbered:
        def read_marking(self, index, marks):
            return np.full((1, 1, 3), index, np.uint8)

    class Pool(ThreadPoolExecutor):
        def submit(self, function, index):
            submitted.append(index)
            return super().submit(function, index)

    with Pool(2) as pool:
        frames = supply.FrameSupply(Numbered(), 100, pool)
        for taken, index in enumerate(order):
            if isinstance(order, range):
                assert taken < 2 or index in submitted
                assert len(submitted) <= taken + supply.AHEAD_FRAMES
            image, _ = frames.take(index, threads=2, streams=1)
            assert image[0, 0, 0] == index
            image[:] = 255
    assert set(submitted) <= set(range(100))


def test_a_real_time_protocol_runs_one_stream_on_one_worker(tmp_path):
    (results,) = harness.run(tracker_file(tmp_path, BATCHED), "smoke", protocol="realtime", max_frames=4)
    assert set(widths(tmp_path)) == {1}
    assert results.manifest.provenance["workers"] == 1
    assert results.manifest.identity["task"]["hardware"]["cpu"] == machine.processor()
