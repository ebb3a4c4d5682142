"""The names that a piece of the YAML's SQL reads."""

from contextlib import suppress
from functools import lru_cache

import sqlglot
from sqlglot import exp

from leadhive.config.base import Section, Sql


class Expression(Section):
    sql: Sql


def operand(of: str | Expression | None) -> str:
    """A column's name, or SQL in brackets. The filter `operand` tells them apart by the line break."""
    return f"({of.sql}\n)" if isinstance(of, Expression) else of or ""


@lru_cache(maxsize=4096)
def columns_in(sql: str) -> tuple[str, ...]:
    """Of an expression over one row. Raises ValueError for anything else."""
    try:
        tree = sqlglot.parse_one(sql, read="hive")
    except (sqlglot.errors.SqlglotError, RecursionError) as error:
        # Newer versions of sqlglot raise it as an error of their own.
        if "recursion depth" in str(error):
            raise ValueError(f"{sql[:60]!r}... is nested too deeply.") from None
        raise ValueError(f"{sql[:200]!r} is not a SQL condition or value: {str(error).splitlines()[0]}") from None
    if not isinstance(tree, exp.Condition) or tree.find(exp.Select, exp.AggFunc, exp.Window):
        raise ValueError(f"{sql!r} must be a condition on one user's tags, or a value, with no query or aggregate.")
    return tuple(".".join(part.name for part in column.parts).lower() for column in tree.find_all(exp.Column))


def columns_if_plain(sql: str | None) -> tuple[str, ...]:
    """For SQL that only the server has to understand."""
    with suppress(ValueError):
        return columns_in(sql) if sql else ()
    return ()
