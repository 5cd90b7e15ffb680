"""A table as LaTeX, Markdown, CSV and JSON. In each, a name stays text whatever it holds."""

import csv
import io
import itertools
import json
import math
import re
from collections.abc import Iterable

from harness.reporting.tables.content import Cell, Row, Table
from harness.reporting.tables.latex import as_latex

Plain = str | float | None


def table_files(table: Table, stem: str) -> dict[str, str]:
    """By suffix. `stem` is their path in the report, which LaTeX's label follows."""
    latex = as_latex(table, stem.replace("/", "-"))
    return {"tex": latex, "md": as_markdown(table), "csv": as_csv(table), "json": as_json(table)}


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~#])", r"\\\1", text).replace("\n", " ")


def _markdown_cell(cell: Cell) -> str:
    text = _markdown(cell.text)
    return (f"**{text}**" if cell.is_best else f"<ins>{text}</ins>" if cell.is_second else text) + _markdown(cell.mark)


def as_markdown(table: Table) -> str:
    count = len(table.headings) - 1
    rows = [[_markdown(heading) for heading in table.full_headings], [":--", *["--:"] * count]]
    for group, own in itertools.groupby(table.rows, lambda row: row.group):
        rows += [[f"*{_markdown(group)}*" * bool(group), *[""] * count]] * bool(group or len(rows) > 2)
        rows += [[_markdown(row.label), *map(_markdown_cell, row.cells)] for row in own]
    grid = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return "\n\n".join([f"**{_markdown(table.title)}**", grid, *map(_markdown, table.notes)]) + "\n"


def _plain(cell: Cell) -> Plain:
    if cell.value is None:
        return cell.text if any(map(str.isalnum, cell.text)) else None
    return cell.value if math.isfinite(cell.value) else None


def _not_a_formula(value: Plain) -> Plain:
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula and not re.fullmatch(r"-[\d.]+", str(value)) else value


def csv_text(rows: Iterable[list[Plain]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_not_a_formula, row) for row in rows)
    return text.getvalue()


def _remarks(table: Table, row: Row) -> list[str]:
    """For the formats that have no marks."""
    quoted: dict[str, list[str]] = {}
    for heading, cell in zip(table.full_headings[1:], row.cells, strict=True):
        if cell.mark:
            quoted.setdefault(cell.source, []).append(heading)
    return [f"Quoted from {source}: {', '.join(headings)}." for source, headings in quoted.items()] + row.remarks


def as_csv(table: Table) -> str:
    """With all digits. Each row says what it was scored on, so it can be copied alone."""
    has_groups = any(row.group for row in table.rows)
    rows: list[list[Plain]] = [[*table.full_headings, *["Group"] * has_groups, "Source"]]
    for row in table.rows:
        source = ". ".join(filter(None, [table.title, " ".join(table.cautions + _remarks(table, row))]))
        rows.append([row.label, *map(_plain, row.cells), *[row.group] * has_groups, row.source or source])
    return csv_text(rows)


def as_json(table: Table) -> str:
    rows = [
        {"name": row.label, "values": [*map(_plain, row.cells)], "quoted_from": row.source}
        | {key: value for key, value in {"group": row.group, "notes": _remarks(table, row)}.items() if value}
        for row in table.rows
    ]
    columns = table.full_headings[1:]
    return json.dumps({"title": table.title, "notes": table.notes, "columns": columns, "rows": rows}) + "\n"
