"""The page, in headless Chromium."""

import shutil

import pytest
from support.reports import AWKWARD_NAMES, off_by, sequence, store
from support.segmenters import Oracle, StillMask

import harness
from harness.geometry.regions import Code

BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
OFF_THE_NETWORK = [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync",
]  # fmt: skip
pytestmark = pytest.mark.skipif(not BROWSER, reason="needs Chromium on the PATH")


def smoke_rows(item):
    rows = [Code.INITIALISED, *item.truth.rows()[1:]]
    rows[7:13] = [Code.FAILED, *[Code.SKIPPED] * 4, Code.INITIALISED]
    return rows


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("workspace")
    items = [
        sequence(name, 2000 if name == "$x$" else 40) for name in ("<b>x", "=1+1", "a_b&c%", "$x$", "<!--<script>")
    ]
    for rank, name in enumerate(AWKWARD_NAMES):
        store(
            name, items, off_by(3 * rank**2), workspace=workspace, batched=rank == 1, identity={"params": {name: name}}
        )
    smoke = harness.open_dataset("smoke")
    items = [smoke.annotations(name) for name in smoke.select(None)]
    store("t", items, smoke_rows, protocol="reset", dataset="smoke", workspace=workspace, values={"peak": (2, 7)})
    harness.run([Oracle, StillMask], "smoke", protocol="vots", sequences="pair", workers=0, workspace=workspace)
    harness.report(workspace=workspace)
    # Alone in another folder, it can lean on no other file.
    return shutil.copy(workspace / "reports" / "index.html", tmp_path_factory.mktemp("elsewhere"))


@pytest.fixture(scope="module")
def browser():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, args=OFF_THE_NETWORK)


@pytest.fixture
def page(browser, index):
    """Every test also shows that there is no console error and no request."""
    page, trouble = browser.new_page(), []
    page.set_default_timeout(120_000)
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", trouble.append)
    page.on("request", lambda request: request.url.endswith("/index.html") or trouble.append(request.url))
    page.goto(f"file://{index}")
    yield page
    page.close()
    assert trouble == []


def test_names_stay_text_and_figures_load(page):
    assert page.locator("#toy-ope .leaderboard tbody th").all_inner_texts() == AWKWARD_NAMES
    assert page.locator("#toy-ope [data-kind=sequence] thead th").all_inner_texts()[1:] == AWKWARD_NAMES
    page.locator("#toy-ope").get_by_role("button", name="<b>x", exact=True).click()
    assert page.locator("dialog h2").inner_text() == "<b>x"
    assert page.locator("b").count() == 0
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(widths) >= 10
    assert min(widths) > 200


def test_the_leaderboard_sorts_with_missing_values_last(page):
    table = page.locator("#toy-ope .leaderboard")

    def order_after_clicking(heading):
        table.get_by_role("button", name=heading).first.click()
        return table.locator("tbody th").all_inner_texts()

    assert order_after_clicking("Mean overlap")[:3] == AWKWARD_NAMES[:3]
    assert order_after_clicking("Mean overlap")[2:] == AWKWARD_NAMES[2::-1]
    assert order_after_clicking("Tracker")[-1] == "a_b&c%"
    assert order_after_clicking("fps")[-1] == order_after_clicking("fps")[-1] == "=1+1"


def test_a_sequence_opens_with_its_timeline_values_failure_and_picture(page):
    grid = page.locator("#smoke-reset [data-kind=sequence]")
    assert set(grid.locator("td").all_inner_texts()) == {"1.0"}
    grid.locator("select").select_option("accuracy")
    assert set(grid.locator("td").all_inner_texts()) == {"1.000"}
    grid.locator("td").first.click()

    dialog = page.locator("dialog")
    assert dialog.locator("h2").inner_text() == grid.locator("tbody th").first.inner_text()
    assert dialog.locator("[aria-label=overlap] > path").first.get_attribute("d").count("M") == 2  # a gap at the reset
    assert dialog.locator("[aria-label=peak] text").all_text_contents() == ["peak", "7", "2"]
    assert dialog.locator(".failure").all_text_contents() == ["Frame 8"]
    assert dialog.locator(".pictures figcaption").all_inner_texts() == ["Frame 8"]
    decode = "async element => { const image = new Image(); image.src = element.href.baseVal; await image.decode(); return image.width }"  # noqa: E501
    assert dialog.locator("image").evaluate(decode) > 50
    page.keyboard.press("Escape")
    assert not dialog.is_visible()


def test_a_lost_target_is_marked_and_the_chosen_tracker_comes_first(page):
    page.locator("#toy-ope [data-kind=sequence] tbody tr", has_text="$x$").locator("td").last.click()
    first = page.locator("dialog .run").first
    assert AWKWARD_NAMES[-1] in first.locator("h4").inner_text()
    assert first.locator(".failure").all_text_contents() == ["Frame 2"]
    assert page.locator("dialog image").count() == 0


def test_each_target_has_a_timeline_with_its_absences(page):
    page.locator("[id^=smoke-vots] [data-kind=sequence] td").last.click()
    runs = page.locator("dialog .run").all()
    titles = ["StillMask, target 1", "StillMask, target 2", "Oracle, target 1", "Oracle, target 2"]
    assert all(title in run.locator("h4").inner_text() for title, run in zip(titles, runs, strict=True))
    assert [run.locator("[aria-label=overlap] .absent").count() for run in runs] == [1, 0, 1, 0]
    assert [run.locator(".reported-absent").count() for run in runs] == [0, 0, 1, 0]
