"""The manual's pages, and the examples in them."""

import re
import shlex

from support import REPOSITORY

PAGES = sorted(
    page.relative_to(REPOSITORY).as_posix()
    for pattern in ("*.md", "docs/*.md", "plugins/*/README.md", "trackers_*/README.md")
    for page in REPOSITORY.glob(pattern)
)


def text_of(page):
    return (REPOSITORY / page).read_text(encoding="utf-8")


def blocks(page, language):
    """The code blocks whose language matches this regular expression."""
    return re.findall(rf"^```(?:{language})\n(.*?)^```", text_of(page), re.DOTALL | re.MULTILINE)


def shell_lines(page):
    """The words of each line of the page's shell examples."""
    return [shlex.split(line, comments=True) for block in blocks(page, "sh|console") for line in block.splitlines()]
