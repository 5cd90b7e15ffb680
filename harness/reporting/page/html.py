"""The report as one HTML file that needs nothing else. What is large is packed, for the page's script to unpack."""

import base64
import gzip
import json
import re
from collections.abc import Mapping
from typing import Any

import jinja2

from harness.reporting.contents import Contents
from harness.reporting.cost import COSTS
from harness.reporting.page.details import details
from harness.reporting.page.pictures import Album, jpeg
from harness.reporting.page.timelines import points_for
from harness.reporting.tables import content as tables
from harness.version import VERSION


def page(contents: Contents, files: Mapping[str, bytes], omissions: list[str]) -> str:
    """`files` are the report's others, which it offers for download."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("harness.reporting.page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"packed": _packed, "jpeg": jpeg, "svg_size": _svg_size}
    boards = [section.board for section in contents.sections]
    points = points_for(boards)
    albums = [Album(contents.footage, 1 / len(boards)) if contents.footage else None for _ in boards]
    return environment.get_template("page.html.j2").render(
        contents=contents,
        details=[details(board, contents.styles, album, points) for board, album in zip(boards, albums, strict=True)],
        files=files,
        omissions=omissions,
        tables=tables,
        costs=COSTS.values(),
        version=VERSION,
    )


def _packed(content: Any) -> str:
    """Bytes, or anything else as JSON."""
    if not isinstance(content, bytes):
        content = json.dumps(content, separators=(",", ":"), allow_nan=False).encode()
    return base64.b64encode(gzip.compress(content, 6, mtime=0)).decode()


def _svg_size(svg: bytes) -> list[float]:
    """In points, so that a figure has its place before it is unpacked."""
    match = re.search(rb'viewBox="0 0 ([\d.]+) ([\d.]+)"', svg)
    return [float(number) for number in match.groups()] if match else [0, 0]
