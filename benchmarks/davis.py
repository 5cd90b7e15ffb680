"""Scoring DAVIS 2017 from PNG files, beside davis2017-evaluation. Every time is that of a whole command."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import harness
from benchmarks.timing import HARNESS, compile_harness, seconds

TARGET_RATIO = 10
# Not through evaluation_method.py, which writes into the results and needs the frames.
PEER = """
import json, sys
import numpy as np
sys.path.insert(0, sys.argv[1])
from davis2017.evaluation import DAVISEvaluation
found = DAVISEvaluation(sys.argv[2], "semi-supervised", "val", codalab=True).evaluate(sys.argv[3])
kinds = {"M": "mean", "R": "recall", "D": "decay"}
scores = {f"{x.lower()}_{name}": np.mean(found[x][key]) for x in "JF" for key, name in kinds.items()}
with open(sys.argv[4], "w") as file:
    json.dump(scores, file)
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--davis", type=Path, required=True, help="holds Annotations and ImageSets")
    parser.add_argument("--results", type=Path, required=True, help="one tracker's folders of PNG files")
    parser.add_argument("--peer", type=Path, required=True, help="a clone of davis2017-evaluation")
    parser.add_argument("--peers", default=sys.executable, help="a Python with its dependencies")
    parser.add_argument("--rounds", type=int, default=3, help="the fastest counts")
    given = parser.parse_args()
    compile_harness()
    with tempfile.TemporaryDirectory() as scratch:
        options = {"--dataset": "davis2017-val", "--data": given.davis, "--results": given.results}
        ours = [*HARNESS, "report", "--json", f"--workspace={scratch}", *(f"{k}={v}" for k, v in options.items())]
        output = Path(scratch, "peer.json")
        theirs = [given.peers, "-c", PEER, *map(str, (given.peer, given.davis, given.results, output))]
        (row,) = json.loads(subprocess.run(ours, check=True, capture_output=True).stdout)
        own, peer = map(min, zip(*((seconds(ours), seconds(theirs)) for _ in range(given.rounds)), strict=True))
        gap = max(abs(row["metrics"][name] - score) for name, score in json.loads(output.read_text()).items())
    dataset = harness.open_dataset("davis2017-val", given.davis)
    masks = sum((len(item) - 2) * len(item.each_target) for item in map(dataset.annotations, dataset.names))
    print(f"{masks} scored masks   seconds  ms each")
    for name, spent in [("harness", own), ("davis2017-evaluation", peer)]:
        print(f"{name:20} {spent:7.2f}  {1000 * spent / masks:7.2f}")
    print(f"{peer / own:.1f} times as fast (target: {TARGET_RATIO}). The scores differ by at most {gap:.1e}.")


if __name__ == "__main__":
    main()
