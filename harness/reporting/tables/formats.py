"""A table as LaTeX, Markdown, CSV and JSON. In each, a name stays text whatever it holds."""

import csv
import io
import json
import math
import re
import textwrap
from collections.abc import Callable

from harness.reporting.tables.content import Cell, Row, Table

_ROWS_ON_A_PAGE = 40
_CELLS_IN_A_COLUMN = 8
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
        ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}", "`": r"\textasciigrave{}",
        "†": r"\dag{}", "‡": r"\ddag{}", "∞": r"$\infty$", "“": "``", "”": "''", "\n": " ",
    }
)  # fmt: skip


def _latex(text: str) -> str:
    return re.sub("-(?=-)", "-{}", text.translate(_LATEX))


def _latex_cell(cell: Cell) -> str:
    text = _latex(cell.text) if cell.value is None else _latex(cell.text).replace("-", "$-$")
    return rf"\textbf{{{text}}}" if cell.is_best else text


def _latex_row(row: Row) -> str:
    return " & ".join([_latex(row.label), *map(_latex_cell, row.cells)]) + r" \\"


def _latex_heading(heading: str) -> str:
    lines = [_latex(line) for line in textwrap.wrap(heading, 11, break_long_words=False)]
    return r"\shortstack{" + r"\\".join(lines) + "}" if len(lines) > 1 else "".join(lines)


def as_latex(table: Table) -> str:
    """A float that shrinks to the column's width, or a `longtable` if it has too many rows for a page."""
    columns = "l" + "r" * (len(table.headings) - 1)
    caption = rf"\caption{{{_latex(' '.join([f'{table.title}.', *table.notes]))}}}"
    head = [r"\toprule", " & ".join(map(_latex_heading, table.headings)) + r" \\", r"\midrule"]
    measured = [_latex_row(row) for row in table.rows if not row.source]
    quoted = [_latex_row(row) for row in table.rows if row.source]
    body = [*measured, *([r"\midrule", *quoted] if quoted else []), r"\bottomrule"]
    if len(table.rows) > _ROWS_ON_A_PAGE:
        start = [r"% Needs \usepackage{booktabs,longtable}", rf"\begin{{longtable}}{{{columns}}}", caption + r" \\"]
        return "\n".join([*start, *head, r"\endhead", *body, r"\end{longtable}", ""])
    kind = "table*" if len(table.headings) > _CELLS_IN_A_COLUMN else "table"
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs,graphicx}", rf"\begin{{{kind}}}", r"\centering", caption, r"\smallskip",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%", rf"\begin{{tabular}}{{{columns}}}",
            *head, *body, r"\end{tabular}}", rf"\end{{{kind}}}", "",
        ]
    )  # fmt: skip


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~#])", r"\\\1", text).replace("\n", " ")


def as_markdown(table: Table) -> str:
    rows = [[_markdown(heading) for heading in table.headings], [":--", *["--:"] * (len(table.headings) - 1)]]
    for row in table.rows:
        cells = [f"**{_markdown(cell.text)}**" if cell.is_best else _markdown(cell.text) for cell in row.cells]
        rows.append([_markdown(row.label), *cells])
    grid = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return "\n\n".join([f"**{_markdown(table.title)}**", grid, *map(_markdown, table.notes)]) + "\n"


def _plain(cell: Cell) -> str | float | None:
    if cell.value is None:
        return cell.text if any(map(str.isalnum, cell.text)) else None
    return cell.value if math.isfinite(cell.value) else None


def _not_a_formula(value: str | float | None) -> str | float | None:
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value


def as_csv(table: Table) -> str:
    """With all digits. Each row says what it was scored on, so it can be copied alone."""
    rows: list[list[str | float | None]] = [[*table.headings, "Source"]]
    source = ". ".join([table.title, " ".join(table.cautions)]) if table.cautions else table.title
    rows += [[row.label, *map(_plain, row.cells), row.source or source] for row in table.rows]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_not_a_formula, row) for row in rows)
    return text.getvalue()


def as_json(table: Table) -> str:
    rows = [{"name": row.label, "values": [*map(_plain, row.cells)], "quoted_from": row.source} for row in table.rows]
    return json.dumps({"title": table.title, "notes": table.notes, "columns": table.headings[1:], "rows": rows}) + "\n"


FORMATS: dict[str, Callable[[Table], str]] = {"tex": as_latex, "md": as_markdown, "csv": as_csv, "json": as_json}
