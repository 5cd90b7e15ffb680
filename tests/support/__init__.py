"""What tests of the core and of the plugins share."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]
SHARED = Path(os.environ.get("HARNESS_TEST_DATA", REPOSITORY.parent / "shared" / "data"))
needs_shared_data = pytest.mark.skipif(not SHARED.is_dir(), reason="the research data is not here")


def cli(*arguments, status=0, **options):
    """Run the real command in a process of its own, and check its exit status."""
    command = [sys.executable, "-m", "harness", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def report_rows(*arguments):
    return json.loads(cli("report", "--json", *arguments).stdout)
