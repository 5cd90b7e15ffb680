"""In processes of their own, since one with other threads, as a test runner's, shares nothing."""

import json
import subprocess
import sys
import textwrap

import pytest

from harness.trackers.state import forks

pytestmark = pytest.mark.skipif(not forks.IS_AVAILABLE, reason="needs fork")

PRELUDE = """
import json, logging, os, threading, time
from harness import machine
from harness.scoring import sharing

machine.cores, sharing.WORTH_A_FORK, parent = lambda: 3, 0, os.getpid()

def each(work, **options):
    def slowly(number):
        time.sleep(0.01)
        return work(number)
    return sharing.shared_map(slowly, range(30), lambda result: True, **options)
"""


def printed(script):
    ended = subprocess.run([sys.executable, "-c", PRELUDE + textwrap.dedent(script)], capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    return json.loads(ended.stdout), ended.stderr


def test_results_come_in_order_from_several_processes_and_no_child_is_left():
    (numbers, processes, are_same, has_children), _ = printed("""
        key = lambda: None
        numbers, pids, keys = zip(*each(lambda n: (n, os.getpid(), key), same=[key]))
        print(json.dumps([numbers, len(set(pids)), set(keys) == {key}, sharing.forks.has_children()]))
    """)
    assert (numbers, are_same, has_children) == (list(range(30)), True, False)
    assert processes > 1


@pytest.mark.parametrize("mishap", ["os._exit(1)", "1 / 0", "(lambda: 'cannot be pickled')"])
def test_what_fails_in_a_fork_is_done_here(mishap):
    assert printed(f"print(each(lambda n: n if os.getpid() == parent or n < 9 else {mishap}))") == (list(range(30)), "")


def test_each_warning_is_given_once():
    _, errors = printed("print(each(lambda n: n % 3 or logging.getLogger('harness').warning('%d', n) or 0))")
    assert sorted(map(int, errors.split())) == list(range(0, 30, 3))


def test_a_process_with_other_threads_works_alone():
    found, _ = printed("""
        threading.Thread(target=time.sleep, args=(60,), daemon=True).start()
        print(json.dumps(each(lambda n: os.getpid() == parent)))
    """)
    assert found == [True] * 30


def test_masks_score_the_same_when_they_are_shared_out(tmp_path):
    (shared, alone, forked), _ = printed(f"""
        import harness, numpy
        from harness.media.mask_images import write_mask
        from pathlib import Path

        root, rng = Path({str(tmp_path)!r}), numpy.random.default_rng(0)
        for name in ["bike-packing", "blackswan", "bmx-trees", "breakdance", "camel", "car-shadow"]:
            for folder in (root / "davis/Annotations/480p" / name, root / "results/mine" / name):
                folder.mkdir(parents=True)
                for frame in range(6):
                    write_mask(folder / f"{{frame:05d}}.png", rng.integers(0, 3, (20, 30), numpy.uint8))
        (root / "results/mine/camel/00002.png").write_bytes(b"damaged")

        def report():
            logging.disable()
            options = dict(dataset="davis2017-val", data=root / "davis", results=root / "results")
            try:
                harness.report(**options, json=True, breakdown=True)
            except harness.HarnessError as error:
                return str(error), error.rows

        forked = []
        os.register_at_fork(after_in_parent=lambda: forked.append(1))
        shared, machine.cores = report(), lambda: 1
        print(json.dumps([shared, report(), len(forked)]))
    """)
    assert forked == 2
    assert shared == alone
    complaint, (row,) = shared
    assert "camel/00002.png cannot be read" in complaint
    assert row["sequences"] == 5 and 0 < row["metrics"]["jf"] < 1
