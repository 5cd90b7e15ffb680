"""A check's findings as text."""

import os
from collections import Counter

from harness.checking.findings import Findings, SequenceFindings
from harness.wording import counted, listed

MOST_ROWS = 30
_HEADINGS = ["Sequence", "Frames", "With truth", "Size", "Targets", "First x,y,w,h", "Truth", "First image"]


def summary(findings: Findings) -> str:
    problems, sheets = findings.problems, findings.sheets
    verdict = [f"{counted(len(problems), 'problem')}:", *(f"  {text}" for text in problems)]
    parts = [
        _what_was_found(findings),
        _table(findings),
        verdict if problems else ["No problems."],
        [f"Look at the first regions in {sheets[0]}" + f" to {sheets[-1]}" * (len(sheets) > 1)],
    ]
    return "\n\n".join(map("\n".join, parts))


def _what_was_found(findings: Findings) -> list[str]:
    sequences, total = findings.sequences, findings.total_sequences
    count = counted(total, "sequence") if len(sequences) == total else f"{len(sequences)} of {total} sequences"
    place = f" in {findings.folder}" if findings.folder else ""
    lines = [f"{findings.dataset}{place}: {count}, {sum(item.frames or 0 for item in sequences):,} frames."]
    if findings.missing:
        lines.append(f"Not in this copy: {listed(findings.missing)}.")
    if not findings.has_frames:
        lines.append("The copy has no frames, so results can be scored on it, but no tracker can run.")
    if kinds := Counter(kind for item in sequences for kind in [item.regions, *item.extras] if kind):
        lines.append(f"Read: {', '.join(f'{kind} of {number}' for kind, number in kinds.items())}.")
    return [*lines, f"Pixels count from {findings.pixel_base}. The default protocol is {findings.protocol}."]


def _table(findings: Findings) -> list[str]:
    rows = [_HEADINGS, *(_row(item, findings.folder) for item in findings.sequences[:MOST_ROWS])]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    rest = len(findings.sequences) - MOST_ROWS
    return lines + [f"and {rest} more, which --json lists."] * (rest > 0)


def _row(item: SequenceFindings, folder: str | None) -> list[str]:
    size = item.size and "{} x {}".format(*item.size)
    box = item.first_box and ",".join(f"{number:g}" for number in item.first_box)
    late = f" on frame {item.first_frame}" if (item.first_frame or 1) > 1 else ""
    files = [path and path.replace(f"{folder}{os.sep}", "") for path in (item.truth_file, item.first_image)]
    files[0] = files[0] and files[0] + (f" ({item.truth_format})" if item.truth_format else "")
    cells = [item.name, item.frames, item.frames_with_truth, size, item.targets, box and box + late, *files]
    return ["-" if cell is None else str(cell) for cell in cells]
