"""Names as people and toolkits spell them."""

import re
import unicodedata


def name_key(name: str) -> str:
    """The same for `Jogging-1`, `Jogging.1` and `jogging_1`."""
    # macOS stores an accent apart from its letter.
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFC", name)).casefold()
