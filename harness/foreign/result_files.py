"""Which of one folder's files are results, of which sequence and of which tracker."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from harness.errors import HarnessError
from harness.folders import entries
from harness.foreign.file_names import Parts, SequenceNames, names_no_result, words_of
from harness.foreign.mask_folders import is_mask_folder
from harness.foreign.vot_runs import run_files
from harness.names import name_key

TEXT_SUFFIXES = (".txt", ".csv", ".tsv")
_SUFFIXES = (*TEXT_SUFFIXES, ".mat", ".json")
_USUAL_SUFFIXES = (".txt", ".mat")
_FOUR_NUMBERS = re.compile(rb"\d([\s,;\"]+-?\d[\d.e+-]*){3}", re.IGNORECASE)
_GLANCE_BYTES = 4096
_SEQUENCE_NUMBER = re.compile(r"[-_. ]\d\d?(?![^-_. ])")


class _Candidate(NamedTuple):
    path: Path
    parts: Parts
    tracker: str = ""
    """As far as the file's name says."""

    @property
    def rank(self) -> tuple[int, bool]:
        return self.parts.match.distance, self.path.is_file() and self.path.suffix.lower() not in _USUAL_SUFFIXES


class FolderContents(NamedTuple):
    by_tracker: dict[str, dict[str, Path]]
    """Each sequence's path. The key is empty where the folder names the tracker."""
    sequence_folders: set[Path]
    owner: str
    """The other benchmark whose results these are, if any."""


def result_files(listed: list[Path], names: SequenceNames, is_root: bool) -> FolderContents:
    listed = [path for path in listed if path.name.startswith(names.prefix)] or listed
    folders = {path: path.name.removeprefix(names.prefix) for path in listed if path.is_dir()}
    stems = {
        path: path.stem.removeprefix(names.prefix)
        for path in listed
        if path not in folders and path.suffix.lower() in _SUFFIXES
    }
    nested = _in_sequence_folders(folders, names, is_root)
    found = _named_after_sequences(stems, names) + [item for own in nested.values() for item in own]
    found, owner = _without_other_benchmarks(found, [*stems.values(), *folders.values()], names)
    present = [item for item in found if item.parts.match.sequence in names.present]
    home = listed[0].parent.name if listed else ""
    # The searched folder may be called anything, so there the files name a tracker, unless they spell that name.
    is_split = is_root and any(item.tracker and not _spells(item.tracker, home) for item in present)
    return FolderContents(_grouped(present, is_split), {folder for folder, own in nested.items() if own}, owner)


def _named_after_sequences(stems: dict[Path, str], names: SequenceNames) -> list[_Candidate]:
    splits = {path: names.splits(stem) for path, stem in stems.items()}
    uses = Counter(parts.affixes for own in splits.values() for parts in own)
    alike = defaultdict(list)
    for path, own in splits.items():
        if own:  # a tracker may be called as a sequence is, but then it is in every name
            parts = max(own, key=lambda parts: (uses[parts.affixes], _spells("".join(parts.affixes), path.parent.name)))
            tracker = names.tracker_in(parts.before + parts.after[bool(parts.before) :])
            alike[parts.affixes, path.suffix.lower()].append(_Candidate(path, parts, tracker))
    has_bare_names = (("", ""), ".txt") in alike
    are_all_named = all(splits[path] or names_no_result(stem) for path, stem in stems.items())

    def are_results(affixes: tuple[str, str], suffix: str, files: list[_Candidate]) -> bool:
        if suffix == ".mat" or (suffix == ".txt" and not any(affixes)):
            return True
        if any(map(names_no_result, affixes)) or not any(_holds_boxes(item.path) for item in files):
            return False
        if not any(affixes) or _spells("_".join(affixes), files[0].path.parent.name):
            return True
        # `red_car` and `car_2` may be other sequences than `car`, unless the folder's files are all named so.
        is_pattern = are_all_named or len(_between(affixes, list(stems.values()))) > 1
        return is_pattern and not has_bare_names and not _SEQUENCE_NUMBER.match(affixes[1])

    return [item for key, files in alike.items() if are_results(*key, files) for item in files]


def _in_sequence_folders(folders: dict[Path, str], names: SequenceNames, is_root: bool) -> dict[Path, list[_Candidate]]:
    named = {path: Parts("", text, "", match) for path, text in folders.items() if (match := names.match(text))}
    may_be_tracker = is_root and 2 * len(named) <= len(folders)
    return {path: list(_in_sequence_folder(path, parts, names, may_be_tracker)) for path, parts in named.items()}


def _in_sequence_folder(folder: Path, parts: Parts, names: SequenceNames, may_be_tracker: bool) -> Iterator[_Candidate]:
    if run_files(folder) or (names.dataset.layout.has_mask_files and is_mask_folder(folder)):
        yield _Candidate(folder, parts)
        return
    files = {path: names.splits(path.stem) for path in entries(folder, _SUFFIXES)}
    mentioned = {own.match.sequence for path, splits in files.items() for own in splits if names.tracker_in(path.stem)}
    if mentioned - {parts.match.sequence} or (mentioned and may_be_tracker):
        return  # a tracker that is called as a sequence is
    for path, splits in files.items():
        rest = "".join(splits[0].affixes) if splits else path.stem
        if not names_no_result(rest) and _holds_boxes(path):
            yield _Candidate(path, parts, names.tracker_in(rest))


def _without_other_benchmarks(
    found: list[_Candidate], texts: list[str], names: SequenceNames
) -> tuple[list[_Candidate], str]:
    """Names that only another benchmark has show that its results are here, and then its spellings are its own."""
    if not found:
        return found, ""
    beside = {text for affixes in {item.parts.affixes for item in found} for text in _between(affixes, texts)}
    spellings = {item.parts.spelling for item in found}
    others = names.others.shown_by({text for text in beside - spellings if not names.match(text)})
    claimed = {spelling for other in others for spelling in other.official.keys() & spellings}
    if not names.dataset.benchmark.table:  # one's own folder may well hold a benchmark's videos
        return [item for item in found if not (item.parts.match.distance and item.parts.spelling in claimed)], ""
    if claimed == spellings:
        return found, others[0].name
    # A name that both spell alike is one file in a shared folder, and is then as much this benchmark's.
    return [item for item in found if item.parts.spelling not in claimed - {item.parts.match.sequence}], ""


def _grouped(found: list[_Candidate], is_split: bool) -> dict[str, dict[str, Path]]:
    """The OTB toolkit keeps many trackers in one folder, and only the files' names tell them apart."""
    rivals: dict[tuple[str, str], list[_Candidate]] = defaultdict(list)
    trackers: dict[str, str] = {}
    for item in found:
        rivals[trackers.setdefault(item.tracker.casefold(), item.tracker), item.parts.match.sequence].append(item)
    is_split |= len({sequence for _, sequence in rivals}) < len(rivals)
    groups: dict[str, dict[str, Path]] = defaultdict(dict)
    clashes = []
    for (tracker, sequence), own in rivals.items():
        best, *others = sorted(own, key=lambda item: item.rank)
        if others and others[0].rank == best.rank:
            clashes.append(f"{best.path} and {others[0].path.name} are both results for {sequence}. Remove one.")
        groups[tracker if is_split else ""][sequence] = best.path
    if clashes:
        raise HarnessError("\n".join(clashes))
    return groups


def _between(affixes: tuple[str, str], texts: list[str]) -> list[str]:
    before, after = affixes
    return [
        text.removeprefix(before).removesuffix(after)
        for text in texts
        if text.startswith(before) and text.endswith(after)
    ]


def _spells(text: str, name: str) -> bool:
    """`MEEM_LAB` and `siamfc3s` spell the folders `MEEM` and `SiamFC_3s`."""
    return name_key(text) == name_key(name) or {*words_of(name)} <= {*words_of(text)}


def _holds_boxes(path: Path) -> bool:
    """At a glance, for a file whose name does not say."""
    if path.suffix.lower() == ".mat":
        return True
    try:
        with path.open("rb") as file:
            return bool(_FOUR_NUMBERS.search(file.read(_GLANCE_BYTES).replace(b"\0", b"")))
    except OSError:
        return path.is_file()  # reading it will name the cause
