"""Mistakes in the report's TOML file."""

import pytest
from support.reports import configured, off_by, report, sequences, store


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[figures]\nfont_sise = 9", "Unknown key 'figures.font_sise'. Did you mean font_size"),
        ("[figure]\ntop = 3", "Unknown key 'figure'. Did you mean figures?"),
        ("[[trackers]]\nlabel = 'one'\n[[trackers]]\nlabel = 'two'\ncolor = 1", "[2].color'. Did you mean colour"),
        ("[figures]\nquoted = 'a.csv'", "It is a key above the first table."),
        ("[figures]\nwidth = '3in'", "figures.width: Expected `float`, got `str`"),
        ("[figures]\nwidth = 85", "figures: `width` takes 2 to 20, not 85"),
        ("[figures]\nfont = 'DejaVu Serf'", "figures.font 'DejaVu Serf'. Did you mean DejaVu Serif"),
        ("[figures]\ncolours = ['reddish']", "figures.colours: Write a colour as"),
        ("[figures]\nhighlight = 'onne'", "figures.highlight: Unknown tracker 'onne'. Did you mean one?"),
        ("[trackers]\nlabel = 'one'", "Write [[trackers]]"),
        ("[[trackers]]\nname = 'One'", "trackers[1]: It needs `label`"),
        ("[[trackers]]\nlabel = 'twoo'", "trackers[1].label: Unknown tracker 'twoo'. Did you mean two?"),
        ("[[trackers]]\nlabel = 'one'\nname = 'two'", "would both be 'two' on otb100"),
        ("[[trackers]]\nlabel = 'one'\n[[trackers]]\nlabel = 'one'", "'one' is given twice"),
        ("[[benchmarks]]\ndataset = 'otb10'", "benchmarks[1].dataset: Unknown dataset 'otb10'. Did you mean otb100"),
        ("[[benchmarks]]\ndataset = 'otb100'\nprotocol = 'opee'", "benchmarks[1].protocol: Unknown protocol 'opee'"),
        ("[[benchmarks]]\ndataset = 'otb100'\nmetrics = ['sucess']", "Did you mean success?"),
        ("[table]\ncolumns = ['flop']", "table.columns: Unknown column 'flop'. Did you mean flops"),
        ('quoted = "C:\\Users\\me.csv"', "between single quotes"),
        ("baseline = “one”", "straight quotes"),
    ],
)  # fmt: skip
def test_a_mistake_is_named_and_nothing_is_written(workspace, tmp_path, text, words):
    for label in ("one", "two"):
        store(label, sequences(1, 3), off_by(1), dataset="otb100")
    assert words in report(*configured(tmp_path, text), status=2).err
    assert not (workspace / "reports").exists()


def test_all_unknown_keys_are_named_at_once(tmp_path):
    assert report(*configured(tmp_path, "basline = 'a'\n[table]\ndigit = 2"), status=2).err.count("Did you mean") == 2


def test_options_may_leave_out_what_the_file_names(tmp_path):
    for label in ("one", "two"):
        store(label, sequences(1, 3), off_by(1))
    text = "[[trackers]]\nlabel = 'one'\nname = 'Ours'\n[[trackers]]\nlabel = 'two'"
    assert '"tracker": "Ours"' in report("--json", "--tracker", "Ours", *configured(tmp_path, text)).out
