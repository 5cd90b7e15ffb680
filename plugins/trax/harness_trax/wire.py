"""TraX messages: `@@TRAX:<kind>`, quoted arguments, then quoted `key=value` properties, on one line."""

import re
from dataclasses import dataclass, field

PREFIX = "@@TRAX:"
_TOKEN = re.compile(r'"([^"\\]*(?:\\.[^"\\]*)*)"|(\S+)')  # a group for each character of a mask would fill memory
_PROPERTY = re.compile(r"([\w.]{1,64})=(.*)", re.DOTALL | re.ASCII)
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n"})


@dataclass(frozen=True)
class Message:
    kind: str
    arguments: list[str] = field(default_factory=list)
    properties: dict[str, str] = field(default_factory=dict)

    @classmethod
    def parse(cls, line: bytes) -> "Message | None":
        """None for any other output."""
        _, prefix, text = line.decode(errors="surrogateescape").partition(PREFIX)
        tokens = [_unescaped(quoted) or bare for quoted, bare in _TOKEN.findall(text)]
        if not prefix or not tokens:
            return None
        matches = [(token, _PROPERTY.fullmatch(token)) for token in tokens[1:]]
        properties = {match[1]: match[2] for _, match in matches if match}
        return cls(tokens[0].lower(), [token for token, match in matches if not match], properties)

    def __bytes__(self) -> bytes:
        tokens = [*self.arguments, *(f"{key}={value}" for key, value in self.properties.items())]
        quoted = "".join(f'"{token.translate(_ESCAPES)}" ' for token in tokens)
        return f"{PREFIX}{self.kind} {quoted}\n".encode(errors="surrogateescape")

    def listed(self, key: str) -> list[str]:
        return [item for item in self.properties.get(key, "").split(";") if item]


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda match: "\n" if match[1] == "n" else match[1], text)
