"""A hash of the code that a tracker is made of."""

import hashlib
import sys
from pathlib import Path
from typing import Any


def source_digest(factory: Any) -> str:
    """Of the package that holds `factory`, or of its file."""
    top = sys.modules[factory.__module__.partition(".")[0]]
    paths = [path for folder in getattr(top, "__path__", []) for path in sorted(Path(folder).rglob("*.py"))]
    digest = hashlib.sha256()
    for path in paths or [Path(top.__file__ or "")]:
        digest.update(path.read_bytes())
    return digest.hexdigest()
