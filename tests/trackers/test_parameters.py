from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, Optional

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness import Range, UsageError, parameters_of
from harness.trackers.parameters import format_value, resolve_values
from harness.trackers.spec import TrackerSpec

if TYPE_CHECKING:
    import torch


class Window(Enum):
    HANN = 1
    FLAT = 2


def tracker(
    rate: Annotated[float, Range(0.01, 1, log=True), "Learning rate"] = 0.1,
    count: int = 3,
    scale: bool = True,
    mode: Literal["fast", "exact"] = "fast",
    window=Window.HANN,
    levels: tuple[int, ...] = (1, 2),
    gains: tuple[float, ...] = (),
    names=["a"],  # noqa: B006
    limit: Optional[int] = 5,  # noqa: UP045
    margin: Annotated[float, Range(0, 2)] | None = None,
    either: int | float = 1,
    weights: str | Path | None = None,
    label: str = "",
    bare=1,
    anything=None,
    device="cpu",
    **rest,
):
    pass


def value_of(setting, factory=tracker):
    given = TrackerSpec.parse(f"name:{setting}").settings
    return resolve_values(parameters_of(factory), given)[next(iter(given))]


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("rate=1", 1.0),
        (" rate = 1e-2 ,", 0.01),
        ("count=-4", -4),
        ("scale=False", False),
        ("scale=0", False),
        ("mode=exact", "exact"),
        ("window=flat", Window.FLAT),
        ("levels=1+2+3", (1, 2, 3)),
        ("levels=3", (3,)),
        ("levels=", ()),
        ("gains=1e+3+2", (1000.0, 2.0)),
        ("names=3e+b", ["3e", "b"]),
        ("limit=None", None),
        ("margin=1", 1.0),
        ("either=0.5", 0.5),
        ("either=2", 2),
        (r"weights=C:\My nets\c++,v2\lr=0.1.pt,count=1", Path(r"C:\My nets\c++,v2\lr=0.1.pt")),
        ("weights=~/net.pt", Path.home() / "net.pt"),
        ("weights=007", Path("007")),
        ("label=007", "007"),
        ("label=none", "none"),
        ("label=<b>$x$ & 'é'</b>", "<b>$x$ & 'é'</b>"),
        ("bare=0.5", 0.5),
        ("anything=true", True),
        ("anything=text", "text"),
    ],
)
def test_a_value_gets_the_declared_type(setting, expected):
    assert repr(value_of(setting)) == repr(expected)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("rte=1", "Did you mean rate"),
        ("Rate=1", "Did you mean rate"),
        ("mode=exakt", "Did you mean exact"),
        ("rate=0,5", "takes a number, not '0,5'"),
        ("rate=nan", "takes a number"),
        ("rate=", "takes a number"),
        ("rate=none", "takes a number"),
        ("bare=fast", "takes a number"),
        ("count=1.5", "whole number"),
        ("scale=maybe", "true or false"),
        ("levels=1,2,3", "with +"),
        ("levels=[1, 2]", "with +"),
        ("rate", "key=value"),
        ("rate=1,rate=2", "twice"),
        ("device=cuda", "device"),
    ],
)
def test_a_wrong_setting_is_named(setting, message):
    with pytest.raises(UsageError) as refusal:
        value_of(setting)
    assert message in str(refusal.value)


@pytest.mark.parametrize("file", ["mine.py", "my trackers/mine.py", r"C:\Users\Zoë\mine.py", "D:/work/mine.py"])
def test_a_file_spec_may_have_a_drive_letter_on_both_sides(file):
    spec = TrackerSpec.parse(rf"{file}:Mine:weights=C:\nets\a.pt,levels=1+2")
    assert (spec.name, spec.settings) == ("Mine", {"weights": r"C:\nets\a.pt", "levels": "1+2"})
    assert str(spec.file).endswith(str(Path(file)))


def test_a_value_that_ends_in_py_is_not_taken_for_a_tracker_file():
    spec = TrackerSpec.parse("ncc:config=settings.py")
    assert (spec.name, spec.file, spec.settings) == ("ncc", None, {"config": "settings.py"})


def test_annotated_gives_the_range_and_help_also_inside_optional():
    by_name = {parameter.name: parameter for parameter in parameters_of(tracker)}
    assert (by_name["rate"].search, by_name["rate"].help) == (Range(0.01, 1, True), "Learning rate")
    assert by_name["margin"].search == Range(0, 2)
    assert not {"device", "rest"} & set(by_name)


def test_string_annotations_survive_one_that_cannot_be_evaluated():
    class Quoted:
        def __init__(self, label: "str", rate: "Annotated[float, Range(0, 1)]" = 1, dtype: "torch.dtype" = None):
            pass

    assert value_of("label=007", Quoted) == "007"
    assert parameters_of(Quoted)[1].search == Range(0, 1)


def test_a_dataclass_gives_its_inherited_fields_and_made_defaults():
    @dataclass
    class Base:
        size: int
        levels: list[int] = field(default_factory=lambda: [1, 2])

    @dataclass
    class Child(Base):
        state: int = field(default=0, init=False)

    assert resolve_values(parameters_of(Child), {"size": "3"}) == {"size": 3, "levels": [1, 2]}
    assert value_of("levels=4+5,size=1", Child) == [4, 5]
    with pytest.raises(UsageError, match="size has no default"):
        resolve_values(parameters_of(Child), {})


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    st.fixed_dictionaries(
        {
            "rate": st.floats(allow_nan=False),
            "scale": st.booleans(),
            "window": st.sampled_from(Window),
            "gains": st.lists(st.floats(allow_nan=False), max_size=3).map(tuple),
            "limit": st.none() | st.integers(),
        }
    )
)
def test_a_written_spec_reads_back_exactly(values):
    text = "name:" + ",".join(f"{name}={format_value(value)}" for name, value in values.items())
    read = resolve_values(parameters_of(tracker), TrackerSpec.parse(text).settings)
    assert {name: read[name] for name in values} == values
