"""A TraX tracker with no library. It notes what it is sent, answers with STATES, and misbehaves as MODE says."""

import os
import sys
import time

mode = os.environ.get("MODE")
print("a banner")
print("@@TRAX:hello", os.environ.get("HELLO", "trax.version=4 trax.region=rectangle; trax.image=path;"))
for line in sys.stdin:
    with open(os.environ["NOTES"], "a") as notes:  # noqa: PTH123
        print(os.getpid(), line.strip(), file=notes)
    if line.startswith("@@TRAX:quit"):
        break
    if "file://" in line:
        if mode == "crash":
            sys.exit("out of memory")
        if mode == "hang":
            time.sleep(600)
        states = os.environ.get("STATES", "1,2,3,4").split()
        print("".join(f'no newline@@TRAX:state "{state}" "confidence=0.5" "mood=fine"\n' for state in states), end="")
