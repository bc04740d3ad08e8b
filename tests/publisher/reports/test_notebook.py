from cluedin_steward.matcher.explanation import ComparedValues, Evidence, Explanation, ScoreOutcome
from cluedin_steward.publisher.reports.cards import Thresholds
from cluedin_steward.publisher.reports.notebook import explanation_html
from tests.support.reports import HOSTILE, hostile_run, keyed_run, people_run


def test_a_result_shows_its_figures_and_first_groups(page):
    page.set_content(people_run()._repr_html_())
    assert page.locator("dd").all_inner_texts() == ["8", "3", "2", "1"]
    assert page.locator(".record-id").all_text_contents() == [f"r{n}" for n in range(7)]


def test_a_large_result_shows_only_a_little():
    html = keyed_run(["big"] * 900 + [str(n // 2) for n in range(2000)])._repr_html_()
    assert "6 of 900 records" in html
    assert len(html) < 25_000


def test_a_wide_group_keeps_a_line_for_each_record_and_its_alignment_in_jupyter(page):
    jupyter = "<style>:not(.jp-RenderedMarkdown).jp-RenderedHTMLCommon td { text-align: right; }</style>"
    result = keyed_run("aaaaa", others={f"phone {n}": ["+44 7730 234492"] * 5 for n in range(20)})
    page.set_content(f'{jupyter}<div class="jp-RenderedHTMLCommon">{result._repr_html_()}</div>')
    cell = page.locator("td").last
    assert cell.evaluate("cell => getComputedStyle(cell).textAlign") == "left"
    assert cell.bounding_box()["height"] < 40


def test_an_explanation_shows_each_rule(page):
    page.set_content(people_run().explain("r5", "r6")._repr_html_())
    text = page.inner_text("body")
    assert "r5 and r6: offered for review" in text
    assert "same key (match) does not hold" in text
    assert "same hint (review) holds" in text


def test_an_explanation_shows_each_part_of_the_score(page):
    parts = (Evidence("name", HOSTILE[1], 8.0), Evidence("born", "differs", -2.0))
    values = (ComparedValues("name", "Ann", "ANN", "ann", "ann"),)
    page.set_content(
        explanation_html(
            Explanation("1", "2", "matched.", values, (), ScoreOutcome(parts, 0.985)), Thresholds(0.2, 0.8)
        )
    )
    text = " ".join(page.inner_text(".case").split())
    assert text.startswith("Score 0.985, from a weight of +6.0")
    assert text.endswith(f"name: {HOSTILE[1]} +8.0 born: differs -2.0 Total +6.0")


def test_the_views_run_nothing_and_leave_the_notebook_its_own_look(page):
    result = hostile_run()
    views = result._repr_html_() + result.explain(f"{HOSTILE[0]}#0", f"{HOSTILE[1]}#2")._repr_html_()
    page.set_content(f'<body style="color: rgb(250, 250, 250)">{views}</body>')
    assert page.locator("script, img, td b").count() == 0
    colours = "[...document.querySelectorAll('.cluedin-steward *')].map(e => getComputedStyle(e).color)"
    assert set(page.evaluate(colours)) == {"rgb(250, 250, 250)"}
    selectors = page.evaluate("""[...document.styleSheets[0].cssRules]
        .flatMap(rule => rule.media ? [...rule.cssRules] : [rule]).map(rule => rule.selectorText)""")
    assert all(".cluedin-steward" in selector for selector in selectors)
