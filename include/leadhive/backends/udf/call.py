"""Puts the jar and the trees where the server finds them, and calls the function."""

import io
import math
from collections.abc import Sequence
from dataclasses import replace

from leadhive.backends import shared_files
from leadhive.backends.plain_sql import select
from leadhive.backends.udf import jar
from leadhive.backends.udf.layout import forest_file
from leadhive.compiler.columns import number
from leadhive.compiler.expressions import total
from leadhive.compiler.model import Model
from leadhive.errors import LeadhiveError
from leadhive.templating.quoting import double, literal
from leadhive.warehouse.session import Query, Warehouse
from leadhive.warehouse.storage import Location


def sums(warehouse: Warehouse, model: Model, table: str, keep: Sequence[str], folder: Location) -> Query:
    if jar.FUNCTION not in warehouse.functions:
        _register(warehouse, folder)
    results = {}
    for output, name in enumerate(model.output_names("margin")):
        part = replace(model, trees=tuple(tree for tree in model.trees if tree.output == output))
        results[name] = total(model.base[output], [_call(warehouse, part, folder)] if part.trees else [])
    return select(warehouse, table, keep, results)


def _call(warehouse: Warehouse, model: Model, folder: Location) -> str:
    content = forest_file([tree.root for tree in model.trees], model.used_inputs)
    url = literal(shared_files.by_content(folder, content, ".trees").on_server)
    inputs = [number(model, position) for position in model.used_inputs]
    if warehouse.dialect.prefers_nan_arguments:
        inputs = [f"COALESCE({value}, {double(math.nan)})" for value in inputs]
    return f"{jar.FUNCTION}({', '.join([url, *inputs])})"


def _register(warehouse: Warehouse, folder: Location) -> None:
    file = folder / jar.NAME
    if not file.exists():
        try:
            content = jar.build()
        except LeadhiveError as error:
            advice = f"Run `leadhive build-udf` on a machine with a JDK and Maven, and copy the jar to {folder}."
            raise LeadhiveError(f"{jar.NAME} is missing, and cannot be built here. {advice} {error}") from None
        file.write_whole(io.BytesIO(content))
    shared_files.add(warehouse, "JAR", file)
    with warehouse.in_role():
        warehouse.run("scoring/create_function.sql", name=jar.FUNCTION, java_class=jar.CLASS)
    warehouse.functions.add(jar.FUNCTION)
