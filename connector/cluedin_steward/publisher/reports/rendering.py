"""Fills in the templates of assets/, escaping every value."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from cluedin_steward.publisher.reports.excerpt import MOST_CHARACTERS
from cluedin_steward.publisher.reports.markup import isolated


def render(template: str, **values: object) -> str:
    return template_named(template).render(values)


def template_named(name: str) -> Template:
    return _environment().get_template(f"{name}.jinja")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__, "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        # Each template is compiled once and used once, so optimising it costs more than it saves.
        optimized=False,
    )
    environment.filters.update(text=_text, number="{:,}".format)
    return environment


def _text(text: str) -> Markup:
    return isolated(text if len(text) <= MOST_CHARACTERS else text[:MOST_CHARACTERS] + "…")
