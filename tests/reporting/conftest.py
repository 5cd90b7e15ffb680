import pytest


@pytest.fixture
def charts(monkeypatch):
    """The charts of each report, which are collected here and not drawn."""
    seen = []

    def collect(planned):
        seen[:] = planned
        return [dict.fromkeys(("svg", "pdf", "png"), chart.name.encode()) for chart in planned]

    monkeypatch.setattr("harness.reporting.folder.draw_all", collect)
    monkeypatch.setattr("harness.reporting.figures.reuse.already_drawn", lambda *_: {})
    return seen
