"""What `harness.tune` found, as text."""

from collections import Counter
from typing import Any

from harness.scoring.statistics import ERROR_RATE


def summary(found: dict[str, Any]) -> str:
    best, defaults = found["best"], found["defaults"]
    states = Counter(trial["state"] for trial in found["trials"])
    searched, held_out = len(found["search_sequences"]), len(found["held_out_sequences"])
    shortened = f", first {found['max_frames']} frames only" if found["max_frames"] else ""
    return "\n".join(
        [
            f"{found['dataset']}, {found['protocol']}{shortened}: {found['metric']} after {states.total()} trials "
            f"({states['pruned']} stopped early, {states['failed']} failed)",
            _row("", f"Search ({searched})", f"Held out ({held_out})", "Tracker"),
            *(
                _row(role, _number(row["search"]), _number(row["held_out"]), row["tracker"])
                for role, row in (("Defaults", defaults), ("Best", best))
            ),
            *(
                f"{side}: {note}"
                for side, note in (("Search", found["search_note"]), ("Held out", found["held_out_note"]))
                if note
            ),
            _verdict(found),
        ]
    )


def _row(role: str, search: str, held_out: str, tracker: str) -> str:
    return f"{role:<9}{search:>13}{held_out:>16}  {tracker}"


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def _verdict(found: dict[str, Any]) -> str:
    best, defaults, p = found["best"], found["defaults"], found["held_out_p"]
    if best["tracker"] == defaults["tracker"]:
        return "No trial beat the defaults."
    if None in (best["held_out"], defaults["held_out"]):
        return f"The held-out sequences give no {found['metric']}, so the winner is unconfirmed."
    if (best["held_out"] - defaults["held_out"]) * (1 if found["higher_is_better"] else -1) <= 0:
        return "The winner does not beat the defaults on the held-out sequences."
    doubt = "is unlikely to" if p < ERROR_RATE else "may"
    return f"The winner's lead on the held-out sequences {doubt} be noise (p = {p:.2g})."
