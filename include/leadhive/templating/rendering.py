"""Renders the Jinja templates in `sql/`."""

from functools import cache
from pathlib import Path

import jinja2

from leadhive import paths
from leadhive.errors import LeadhiveError
from leadhive.templating import quoting


def render(template: str, overrides: Path | None = None, /, **variables: object) -> str:
    """The statement for `template`, taken from the folder `overrides` if that has a file of the same name."""
    try:
        return _environment(overrides).get_template(template).render(variables).strip().removesuffix(";")
    except jinja2.TemplateError as error:
        raise LeadhiveError(f"The template {template} cannot be rendered: {error}") from error


@cache
def _environment(overrides: Path | None) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([overrides, paths.SQL] if overrides else paths.SQL),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for name in ("literal", "double", "null_of", "comment", "identifier", "operand", "table"):
        environment.filters[name] = getattr(quoting, name)
    return environment
