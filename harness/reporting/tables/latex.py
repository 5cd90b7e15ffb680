"""A table as LaTeX floats that fit a one- or two-column paper."""

import itertools
import math
import textwrap
from dataclasses import replace

from harness.reporting.tables.content import Cell, Row, Table
from harness.reporting.tables.latex_text import definitions_for, latex_text

_ROWS_ON_A_PAGE, _CELLS_ON_A_PAGE = 40, 14
_LETTERS_IN_A_COLUMN = 72
_FLOATS_IN_WAITING = 8


def as_latex(table: Table, label: str) -> str:
    """A float shrinks to the width that it has. A table that is too large for a page becomes several."""
    count = len(table.headings) - 1
    # The groups of a paper's table stay side by side.
    parts = [
        replace(
            table,
            headings=[table.headings[0], *table.headings[1:][across]],
            rows=[replace(row, cells=row.cells[across]) for row in table.rows[down]],
        )
        for across in ([slice(None)] if table.groups else _shares(count, _CELLS_ON_A_PAGE))
        for down in _shares(len(table.rows), _ROWS_ON_A_PAGE)
    ]
    kind, lines = "table*" if max(map(_letters_across, parts)) > _LETTERS_IN_A_COLUMN else "table", []
    for number, part in enumerate(parts, 1):
        title = table.title.removesuffix(".") + f" (part {number} of {len(parts)})" * (len(parts) > 1)
        caption = rf"\caption{{{latex_text(title)}.}}" + rf"\label{{tab:{label}}}" * (number == 1)
        notes = rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize {latex_text(' '.join(table.notes))}}}"
        lines += [rf"\begin{{{kind}}}", r"\centering", caption, r"\smallskip", *_tabular(part)]
        lines += [*[notes] * bool(table.notes), rf"\end{{{kind}}}"]
        lines += [r"\clearpage"] * (number % _FLOATS_IN_WAITING == 0)  # LaTeX holds back only so many
    return "\n".join([r"% Needs \usepackage{booktabs,graphicx}", *definitions_for("".join(lines)), *lines, ""])


def _shares(count: int, most: int) -> list[slice]:
    size = math.ceil(count / math.ceil(count / most)) if count else 1
    return [slice(start, start + size) for start in range(0, max(count, 1), size)]


def _heading_lines(table: Table) -> list[list[str]]:
    """Under groups, a unit has a line of its own, since there are many columns."""
    return [textwrap.wrap(text, 6 if table.groups else 11, break_long_words=False) for text in table.headings]


def _letters_across(table: Table) -> int:
    texts = [[row.label, *(cell.text for cell in row.cells)] for row in table.rows]
    return sum(
        2 + max(map(len, [*lines, *column])) for lines, *column in zip(_heading_lines(table), *texts, strict=True)
    )


def _tabular(table: Table) -> list[str]:
    headings = _heading_lines(table)
    body = []
    for (group, _), rows in itertools.groupby(table.rows, lambda row: (row.group, bool(row.source))):
        title = [rf"\multicolumn{{{len(headings)}}}{{l}}{{\textit{{{latex_text(group)}}}}} \\"] * bool(group)
        body += [r"\midrule", *title, *map(_row, rows)]
    return [
        r"\setlength{\tabcolsep}{4pt}", r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{l{'r' * (len(headings) - 1)}}}", r"\toprule", *_groups(table),
        " & ".join(map(_stacked, headings)) + r" \\", *body, r"\bottomrule", r"\end{tabular}}",
    ]  # fmt: skip


def _groups(table: Table) -> list[str]:
    titles, rules, start = [], [], 2
    for title, span in table.spans:
        lines = textwrap.wrap(title, 7 * span + 3, break_long_words=False, break_on_hyphens=False)
        titles.append(rf"\multicolumn{{{span}}}{{c}}{{{_stacked(lines)}}}")
        rules += [rf"\cmidrule(lr){{{start}-{start + span - 1}}}"] * bool(title)
        start += span
    return [" & ".join(["", *titles]) + r" \\", " ".join(rules)] if titles else []


def _stacked(lines: list[str]) -> str:
    text = r"\\".join(map(latex_text, lines))
    return rf"\shortstack{{{text}}}" if len(lines) > 1 else text


def _row(row: Row) -> str:
    return " & ".join([latex_text(row.label), *map(_cell, row.cells)]) + r" \\"


def _cell(cell: Cell) -> str:
    text = latex_text(cell.text) if cell.value is None else latex_text(cell.text).replace("-", "$-$")
    text = rf"\textbf{{{text}}}" if cell.is_best else rf"\underline{{{text}}}" if cell.is_second else text
    mark = latex_text(cell.mark)
    mark = mark if "superscript" in mark else rf"\textsuperscript{{{mark}}}"
    return text + rf"\rlap{{{mark}}}" * bool(cell.mark)
