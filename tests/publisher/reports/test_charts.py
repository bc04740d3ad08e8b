import numpy as np

from cluedin_steward.publisher.reports import charts
from cluedin_steward.runtime.wording import percent


def test_group_sizes_are_counted_up_to_the_largest():
    bars = charts.size_bars(np.array([10, 6, 3, 2, 2, 2, 2]))
    assert [(bar.label, *bar.figures, *bar.widths) for bar in bars] == [
        ("2", "4", 100),
        ("3", "1", 25),
        ("4", "0", 0),
        ("5", "0", 0),
        ("6–10", "2", 50),
    ]


def test_a_score_on_an_edge_counts_above_it():
    bars = charts.score_bars(np.array([1, 0.99, 0.9], np.float32), np.array([0.9, 0.8999]))
    assert {bar.label: bar.figures for bar in bars} == {
        "0.99–1": ("2", "0"),
        "0.95–0.99": ("0", "0"),
        "0.9–0.95": ("1", "1"),
        "0.8–0.9": ("0", "1"),
    }


def test_a_share_is_never_rounded_to_none_or_all():
    shown = [percent(share) for share in (0, 0.0001, 0.125, 0.9999, 1)]
    assert shown == ["0%", "under 0.1%", "12.5%", "over 99.9%", "100%"]
