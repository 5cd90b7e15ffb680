"""Checks every page against the product, as far as needs no network, weights or GPU."""

import configparser
import re
import shlex

import click
import pytest
from packaging.requirements import Requirement
from support import REPOSITORY
from support.manual import PAGES, shell_lines, text_of

from harness import UsageError, registry
from harness.cli.main import main
from harness.execution.grid import variants
from harness.trackers.spec import TrackerSpec

TAKE_A_SPEC = {"run", "tune", "track", "fetch", "ini", "serve"}
MADE_BY_THE_READER = re.compile(r"[A-Z_]+|.*\.py:.*|trax-.*|mine|blocks|halfway")
TRACKER_PAGES = {
    "trackers_siammcf/README.md": ["siammcf", "siammcf-fast", "siammcf-online"],
    "trackers_dat/README.md": ["dat", "hcf", "dat-online"],
}


def setup_file(folder):
    setup = configparser.ConfigParser()
    assert setup.read(REPOSITORY / folder / "setup.cfg"), f"{folder} is no distribution"
    return setup


def extras_of(folder):
    return set(dict(setup_file(folder)).get("options.extras_require", ())) - {"DEFAULT"}


FOLDERS = {
    setup_file(path.parent)["metadata"]["name"]: path.parent.relative_to(REPOSITORY).as_posix()
    for pattern in ("setup.cfg", "plugins/*/setup.cfg", "trackers_*/setup.cfg")
    for path in REPOSITORY.glob(pattern)
}


def prose_of(page):
    return re.sub(r"^```.*?^```", "", text_of(page), flags=re.DOTALL | re.MULTILINE)


def quoted_in_prose(page, start):
    return [shlex.split(text) for text in re.findall(r"`([^`]+)`", prose_of(page)) if re.match(start, text)]


def section(page, heading):
    return re.search(rf"^## {heading}\n(.*?)(?=^## |\Z)", text_of(page), re.DOTALL | re.MULTILINE)[1]


def table_rows(text):
    rows = [line.strip("|").split("|") for line in text.splitlines() if line.startswith("| `")]
    return [[cell.strip() for cell in row] for row in rows]


def check_call(words):
    """Parse a call as the real command does, without making it, and look up what it names."""
    command, words = main, words[: words.index(">>")] if ">>" in words else words
    while isinstance(command, click.Group) and words:
        command, words = command.get_command(click.Context(command), words[0]), words[1:]
        assert command
    if isinstance(command, click.Group):
        return
    given = command.make_context(command.name, [re.sub(r"\$\w+", "1", word) for word in words]).params
    values = [
        (name, item) for name, value in given.items() for item in (value if isinstance(value, tuple) else [value])
    ]
    for name, value in values:
        if not isinstance(value, str) or MADE_BY_THE_READER.fullmatch(value):
            continue
        if name in ("dataset", "protocol"):
            registry.find(name, value)
        elif name in ("tracker", "trackers") and command.name in TAKE_A_SPEC:
            variants(TrackerSpec.parse(value), None, [re.sub(r"\*", "1", text) for text in given.get("grid", ())])


@pytest.fixture
def any_path_will_do(monkeypatch):
    monkeypatch.setattr(click.Path, "convert", lambda self, value, *_: self.coerce_path_result(value))


@pytest.mark.parametrize("page", PAGES)
def test_every_harness_command_is_a_valid_call(page, any_path_will_do):
    for words in shell_lines(page):
        if words[:1] == ["harness"]:
            check_call(words[1:])
    # A sentence may leave out required options, and end on one without its value.
    for words in quoted_in_prose(page, r"harness [a-z]"):
        try:
            check_call(words[1:])
        except click.MissingParameter:
            pass
        except click.BadOptionUsage as error:
            assert error.option_name == words[-1]


@pytest.mark.parametrize(
    "line",
    [
        "rnu",
        "dat calibrat",
        "run --tracker ncc",
        "run --tracker ncc --dataset smoke --worker 2",
        "run --tracker ncc --dataset smoek",
        "run --tracker ncc:rat=1 --dataset smoke",
        "tune --tracker siammcf:levels=a --dataset smoke",
        "siammcf train --data DIR --recipe long",
    ],
)
def test_a_wrong_command_would_be_noticed(line, any_path_will_do):
    with pytest.raises((click.UsageError, UsageError, AssertionError)):
        check_call(line.split())


@pytest.mark.parametrize("page", PAGES)
def test_every_install_command_names_real_folders_extras_and_distributions(page):
    lines = [words for words in [*shell_lines(page), *quoted_in_prose(page, ".*pip ")] if "pip" in words]
    for word in (word for words in lines for word in words):
        if word.startswith("tracking-harness"):
            assert Requirement(word).extras <= extras_of(FOLDERS[Requirement(word).name])
        elif path := re.fullmatch(r"(?:.*subdirectory=)?(\.|(?:\./)?(?:plugins/|trackers_)\w+)(?:\[(.*)\])?", word):
            assert set(filter(None, (path[2] or "").split(","))) <= extras_of(path[1])


def test_the_installing_page_lists_every_distribution_and_extra():
    rows = table_rows(section("docs/installing.md", "From a clone"))
    assert {row[1].strip("`"): row[0].strip("`") for row in rows if len(row) == 3} == FOLDERS
    assert {row[0].strip("`") for row in rows if len(row) == 2} == extras_of(".")


@pytest.mark.parametrize("page", TRACKER_PAGES)
def test_a_trackers_page_lists_exactly_its_parameters(page):
    listed = [name for row in table_rows(section(page, "Parameters")) for name in re.findall(r"`(\w+)`", row[0])]
    registered = {item.name for name in TRACKER_PAGES[page] for item in registry.find("tracker", name).parameters}
    assert sorted(listed) == sorted(registered)


@pytest.mark.parametrize("page", TRACKER_PAGES)
def test_a_trackers_page_states_its_defaults(page):
    """The second column is the first tracker's. The third has the others' where they differ, by name if several."""
    rows = {row[0].strip("`"): row[1:3] for row in table_rows(section(page, "Parameters"))}
    first, *others = TRACKER_PAGES[page]
    for tracker in (first, *others):
        for parameter in registry.find("tracker", tracker).parameters:
            usual, exceptions = rows[parameter.name]
            own = dict(re.findall(r"`(\S+)`: ([^;]+)", exceptions)) if len(others) > 1 else {others[0]: exceptions}
            if parameter.default not in (None, ()):  # else it follows from other parameters, and is described in words
                assert parameter.parse(own.get(tracker) or usual) == parameter.default, (tracker, parameter.name)


@pytest.mark.parametrize("page", TRACKER_PAGES)
def test_the_specs_in_a_trackers_text_are_valid(page):
    specs = quoted_in_prose(page, rf"({'|'.join(TRACKER_PAGES[page])}):\w+=")
    assert specs
    for [text] in specs:
        TrackerSpec.parse(text).checked()


@pytest.mark.parametrize("page", PAGES)
def test_every_link_leads_to_a_file_and_its_heading(page):
    for link, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
        target = (REPOSITORY / page).parent / link if link else REPOSITORY / page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose_of(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], link


def test_the_readme_leads_to_every_page():
    assert [page for page in PAGES if page.startswith("docs/") and f"({page})" not in text_of("README.md")] == []
