"""The VOT toolkit's trackers.ini."""

import configparser
import os
from dataclasses import dataclass
from pathlib import Path

import harness


@dataclass(frozen=True)
class Section:
    name: str
    file: Path
    settings: dict[str, str]

    def with_prefix(self, prefix: str) -> dict[str, str]:
        return {key.removeprefix(prefix): value for key, value in self.settings.items() if key.startswith(prefix)}

    def folders(self, key: str) -> list[Path]:
        """Relative ones start at the file."""
        listed = filter(None, map(str.strip, self.settings.get(key, "").split(os.pathsep)))
        return [(self.file.parent / Path(folder).expanduser()).resolve() for folder in listed]

    def is_on(self, key: str) -> bool:
        return configparser.ConfigParser.BOOLEAN_STATES.get(self.settings.get(key, "").lower(), False)

    def refusal(self, cause: str) -> harness.HarnessError:
        return harness.HarnessError(f"{self.file}, [{self.name}]: {cause}.")


def find_sections() -> list[Section]:
    """Those with a command, from the files or folders in VOT_REGISTRY and from ./trackers.ini. The first wins."""
    listed = [Path(place).expanduser() for place in os.environ.get("VOT_REGISTRY", "").split(os.pathsep) if place]
    sections: dict[str, Section] = {}
    for place in [*listed, Path()]:
        file = (place / "trackers.ini" if place.is_dir() else place).resolve()
        if file.suffix.lower() == ".ini" and file.is_file():
            sections = {section.name: section for section in _read(file)} | sections
    return [section for section in sections.values() if section.settings.get("command")]


def _read(file: Path) -> list[Section]:
    parser = configparser.ConfigParser()
    try:
        parser.read(file, encoding="utf-8-sig")
        return [Section(name, file, dict(parser[name])) for name in parser.sections()]
    except (configparser.Error, UnicodeDecodeError) as error:
        raise harness.HarnessError(f"{file} cannot be read: {' '.join(str(error).split())}") from None
