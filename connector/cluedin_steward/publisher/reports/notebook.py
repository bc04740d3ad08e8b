"""How a Result and an Explanation show themselves in a notebook."""

import numpy as np
from markupsafe import Markup

from cluedin_steward.matcher.explanation import Explanation
from cluedin_steward.publisher.reports.card_facts import IGNORED, FactValues
from cluedin_steward.publisher.reports.cards import Thresholds, evidence_chart, record_table, thresholds_of
from cluedin_steward.publisher.reports.excerpt import Excerpt
from cluedin_steward.publisher.reports.markup import asset
from cluedin_steward.publisher.reports.overview import Overview
from cluedin_steward.publisher.reports.page import case_card, render
from cluedin_steward.publisher.run import Run

# A glimpse, which should fit in a cell without scrolling far. The report has the rest.
_CASES, _MEMBERS, _LINKS = 3, 6, 2


def result_html(run: Run) -> str:
    """The figures and the first groups and pairs, with no script, in the notebook's own colours."""
    excerpt, thresholds = Excerpt(run), thresholds_of(run.job)
    groups = excerpt.groups(np.arange(min(_CASES, len(excerpt.sizes))), _MEMBERS, _LINKS)
    pairs = excerpt.review_pairs(np.arange(min(_CASES, len(excerpt.review))))
    return render(
        "result.html",
        style=_style(),
        overview=Overview(run),
        thresholds=thresholds,
        groups=[case_card(case._replace(links=case.links[:_LINKS]), thresholds) for case in groups],
        pairs=[case_card(case, thresholds) for case in pairs],
    )


def explanation_html(explanation: Explanation, thresholds: Thresholds | None) -> str:
    """The two records side by side, each rule's conditions, and each field's part in the score."""
    ids, values = [explanation.left_id, explanation.right_id], explanation.values
    cleaned = [FactValues(value.field, [value.left_cleaned, value.right_cleaned]) for value in values]
    written = [
        FactValues(value.field, [value.left, value.right], codes=_codes(*fact.values))
        for value, fact in zip(values, cleaned, strict=True)
    ]
    is_cleaned = any(one.values != other.values for one, other in zip(written, cleaned, strict=True))
    return render(
        "explanation.html",
        style=_style(),
        explanation=explanation,
        records=record_table(ids, written),
        cleaned=record_table(ids, cleaned) if is_cleaned else None,
        thresholds=thresholds,
        chart=Markup(evidence_chart(explanation.score, thresholds))
        if explanation.score and thresholds
        else None,
    )


def _codes(left: str | None, right: str | None) -> list[int]:
    return [1 if left else IGNORED, IGNORED if not right else 1 if right == left else 2]


def _style() -> Markup:
    return asset("cards.css") + asset("notebook.css")
