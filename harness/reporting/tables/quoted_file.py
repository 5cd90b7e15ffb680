"""Reads a CSV file of quoted scores, as people type it or spreadsheets save it."""

import csv
import difflib
import io
import itertools
import logging
import re
from collections import Counter, defaultdict
from decimal import Decimal
from pathlib import Path

from harness import registry
from harness.errors import UsageError, unknown
from harness.files import read_text
from harness.metrics.metric import Metric
from harness.names import name_key
from harness.reporting.cost import COSTS
from harness.reporting.tables.columns import metrics_of
from harness.reporting.tables.quoted import Quotation

log = logging.getLogger(__name__)
_WORDS = ("tracker", "dataset", "source", "protocol")
_NO_VALUE = re.compile(r"[-\N{EN DASH}\N{EM DASH}]*|#?n/?a|nan|null|none", re.IGNORECASE)
_NUMBER = re.compile(r"([+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d\d?)?) ?(%|[kmgt]b?)?", re.IGNORECASE)
_UNIT = re.compile(r" ?\((%|[kmgt]b?)\)$", re.IGNORECASE)
_MILLIONS = re.compile(r"\d{1,3}([,. ])\d{3}(\1\d{3})+")
_EXPONENTS = {"": 0, "%": -2, "k": 3, "m": 6, "g": 9, "t": 12}
_SMALLEST_COST = 10_000
"""A bare number below this was copied from a column of millions or billions."""


def read_quotations(path: Path) -> list[Quotation]:
    """All bad lines are named in one go."""
    found: dict[tuple[str, ...], Quotation] = {}
    mistakes = []
    bare_shares: dict[tuple[str, str], dict[bool, str]] = defaultdict(dict)
    for line, row in _rows(path):
        try:
            item, shares = _quotation(row)
            if found.setdefault((item.tracker, item.dataset, item.protocol, item.source), item) != item:
                raise UsageError(f"An earlier line gives other scores for {item.tracker} from this source.")
        except UsageError as error:
            mistakes.append(f"{path}, line {line}: {error}")
            continue
        for text, is_percent in shares.items():
            bare_shares[item.source, item.dataset].setdefault(is_percent, f"{text} on line {line}")
    mistakes += [
        f"{path}: {seen[True]} is a percentage, so {seen[False]} may be one too. Write both in one way, or add %."
        for seen in bare_shares.values()
        if len(seen) > 1
    ]
    if mistakes:
        raise UsageError("\n".join(mistakes))
    return list(found.values())


def _rows(path: Path) -> list[tuple[int, dict[str, str]]]:
    """Each row below the header, by column. The separator is the one that gives a header."""
    text = read_text(path)
    for separator in ",;\t|":
        # Strict, since a quotation mark that is never closed would swallow the lines below it.
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
        lines = ((reader.line_num, [" ".join(cell.split()) for cell in cells]) for cells in reader)
        header = None
        try:
            if header := next((cells for _, cells in lines if {*_WORDS[:3]} <= {*map(name_key, cells)}), None):
                below = [(line, cells) for line, cells in lines if any(cells) and cells != header]
                return _by_column(path, header, below)
        except csv.Error as error:
            if header:
                raise UsageError(
                    f"{path}, line {reader.line_num}: A quotation mark is out of place ({error})."
                ) from None
    raise UsageError(f"{path} needs a header with the columns tracker, dataset and source, and one for each metric.")


def _column_names(path: Path, header: list[str]) -> list[str]:
    """Keys, for keys or for the headings that papers use. A column that is like neither is the user's own.

    A heading with several meanings, as F has, stays as it is, for each row's benchmark to decide.
    """
    known = [*_WORDS, *COSTS, *(metric.name for metric in registry.described("metric") if not metric.axis)]
    customary = {pair for benchmark in registry.described("dataset") for pair in benchmark.customary_metrics}
    customary |= {(name, _UNIT.sub("", cost.heading)) for name, cost in COSTS.items()}
    meanings = Counter(heading for _, heading in customary)
    by_key = {name_key(heading): name if meanings[heading] == 1 else heading for name, heading in customary}
    by_key |= {name_key(name): name for name in known}
    names = [by_key.get(name_key(_UNIT.sub("", title)), "") for title in header]
    for title, name in zip(header, names, strict=True):
        if name and names.count(name) > 1:
            raise UsageError(f"{path} has the column {name} twice.")
        if title and not name:
            if difflib.get_close_matches(title.lower(), known, cutoff=0.7):
                raise UsageError(f"{path}: {unknown('column', title, known)}")
            log.warning("%s: The column %s is no metric or cost, and is left out.", path, title)
    return names


def _by_column(path: Path, header: list[str], lines: list[tuple[int, list[str]]]) -> list[tuple[int, dict[str, str]]]:
    """A bare number gets its heading's unit."""
    names, rows = _column_names(path, header), []
    units = [match[1] if (match := _UNIT.search(title)) else "" for title in header]
    for line, cells in lines:
        if any(cell and not title for title, cell in itertools.zip_longest(header, cells)):
            raise UsageError(f"{path}, line {line}: A cell has no column. Put text that has a comma in quotes.")
        columns = zip(names, cells, units, strict=False)
        rows.append((line, {name: cell + unit * cell[-1:].isdigit() for name, cell, unit in columns if name}))
    return rows


def _quotation(row: dict[str, str]) -> tuple[Quotation, dict[str, bool]]:
    """Also each share that has no %, and whether it was taken for a percentage."""
    tracker, dataset, source, protocol = (row.get(key, "") for key in _WORDS)
    if not (tracker and source):
        raise UsageError(f"The {'source' if tracker else 'tracker'} is missing.")
    metrics = {metric.name: metric for metric in registry.described("metric") if not metric.families}
    headings: dict[str, str] = {}
    if dataset:
        names = {
            name_key(name): item.name for item in registry.described("dataset") for name in (item.title, item.name)
        }
        benchmark = registry.find("dataset", names.get(name_key(dataset), dataset.lower()))
        dataset, protocol = benchmark.name, registry.find("protocol", protocol.lower() or benchmark.protocol).name
        metrics = metrics_of(dataset, protocol)
        headings = {heading: name for name, heading in benchmark.customary_metrics}
    scores, shares = {}, {}
    for column, text in row.items():
        name = headings.get(column, column)
        if name in _WORDS or _NO_VALUE.fullmatch(text):
            continue
        if name not in metrics and name not in COSTS:
            raise UsageError(f"{dataset} has no {name} under {protocol}." if dataset else f"{name} needs a dataset.")
        if name in scores:
            raise UsageError(f"Two columns give the {name}.")
        scores[name], is_percent = _number(name, text, metrics.get(name))
        if name in metrics and metrics[name].is_share and "%" not in text and scores[name]:
            shares[text] = is_percent
    return Quotation(tracker, dataset, protocol, source, scores), shares


def _number(name: str, text: str, metric: Metric | None) -> tuple[Decimal, bool]:
    """A share above 1 is a percentage."""
    is_share = bool(metric and metric.is_share)
    digits = re.sub(r"\D", "", text) if _MILLIONS.fullmatch(text) else text.replace("\N{MINUS SIGN}", "-")
    match = _NUMBER.fullmatch(digits)
    unit = (match[2] or "")[:1].lower() if match else ""
    if not match or (unit and not (is_share if unit == "%" else name in COSTS)):
        raise UsageError(f"The {name} {text!r} is not a plain number.")
    if not is_share and re.fullmatch(r"[1-9]\d{0,2},\d{3}", match[1]):
        raise UsageError(f"The comma in {text} may mark thousands or decimals. Remove it, or write a point.")
    number = Decimal(match[1].replace(",", "."))
    is_percent = is_share and (unit == "%" or abs(number) > 1)
    number = number.scaleb(_EXPONENTS["%" if is_percent else unit])
    if (is_share and abs(number) > 1) or (number < 0 and (not metric or metric.higher_is_better)):
        raise UsageError(f"The {name} {text} is out of range.")
    if name in COSTS and not unit and number < _SMALLEST_COST:
        raise UsageError(f"The {name} {text} needs its unit, as in {text}M or {text}G.")
    return number, is_percent
