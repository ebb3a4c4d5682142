"""Puts the jar and the trees where the server finds them, and calls the function."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from leadhive.backends import shared_files
from leadhive.backends.plain_sql import select
from leadhive.backends.udf import jar
from leadhive.backends.udf.layout import Feature, model_file
from leadhive.compiler.columns import number
from leadhive.compiler.expressions import total
from leadhive.compiler.model import Model
from leadhive.errors import LeadhiveError
from leadhive.templating.quoting import double, identifier, literal
from leadhive.warehouse.session import Query, Warehouse
from leadhive.warehouse.storage import Location


def sums(warehouse: Warehouse, model: Model, table: str, keep: Sequence[str], folder: Location) -> Query:
    """From a column for each of the model's inputs."""
    values = {model.inputs[position]: number(model, position) for position in model.used_inputs}
    features = [Feature(name, {name: ()}) for name in values]
    # `number` has dealt with the missing value.
    return select(warehouse, table, keep, _margins(warehouse, replace(model, missing=None), features, values, folder))


def scores(
    warehouse: Warehouse,
    model: Model,
    table: str,
    keep: Sequence[str],
    folder: Location,
    features: Sequence[Feature],
    lowest_explained: float | None = None,
) -> Query:
    """The margins from the features themselves. With `lowest_explained`, rows from that margin on get `reasons` too."""
    values = {feature.name: feature.sql or identifier(feature.name) for feature in features}
    warehouse.tune(warehouse.dialect.udf_settings)
    if lowest_explained is None:
        return select(warehouse, table, keep, _margins(warehouse, model, features, values, folder))
    (base,) = model.base
    warehouse.tune(warehouse.dialect.layer_settings)
    call = _call(warehouse, model, features, values, folder, lowest_explained - base)
    results = {"margin": total(base, ["lh_scored.total"]), "reasons": "lh_scored.reasons"}
    return select(warehouse, table, keep, {"lh_scored": call}, results)


def _margins(
    warehouse: Warehouse, model: Model, features: Sequence[Feature], values: Mapping[str, str], folder: Location
) -> dict[str, str]:
    results = {}
    for output, name in enumerate(model.output_names("margin")):
        part = replace(model, trees=tuple(tree for tree in model.trees if tree.output == output))
        calls = [_call(warehouse, part, features, values, folder)] if part.trees else []
        results[name] = total(model.base[output], calls)
    return results


def _call(
    warehouse: Warehouse,
    model: Model,
    features: Sequence[Feature],
    values: Mapping[str, str],
    folder: Location,
    lowest_explained: float | None = None,
) -> str:
    function = _registered(warehouse, folder, "SumOfTrees" if lowest_explained is None else "SumWithReasons")
    read = {model.inputs[position] for position in model.used_inputs}
    used = [feature for feature in features if not read.isdisjoint(feature.inputs)]
    url = shared_files.by_content(folder, model_file(model, used, lowest_explained), ".trees").on_server
    arguments = [
        f"COALESCE({values[feature.name]}, {double(math.nan)})"
        if feature.categories is None and warehouse.dialect.prefers_nan_arguments
        else values[feature.name]
        for feature in used
    ]
    return f"{function}({', '.join([literal(url), *arguments])})"


def _registered(warehouse: Warehouse, folder: Location, java_class: str) -> str:
    """The function's name in this session."""
    name = f"leadhive_{java_class.lower()}_{jar.VERSION}"
    if not warehouse.functions:
        shared_files.add(warehouse, "JAR", _jar_in(folder))
    if name not in warehouse.functions:
        with warehouse.in_role():
            warehouse.run("scoring/create_function.sql", name=name, java_class=f"{jar.PACKAGE}.{java_class}")
        warehouse.functions.add(name)
    return name


def _jar_in(folder: Location) -> Location:
    file = folder / jar.NAME
    if not file.exists():
        try:
            content = jar.built().read_bytes()
        except (LeadhiveError, OSError) as error:
            advice = f"Run `leadhive build-udf` on a machine with a JDK and Maven, and copy the jar to {folder}."
            raise LeadhiveError(f"{jar.NAME} is missing, and cannot be built here. {advice} {error}") from None
        file.write_bytes(content)
    return file
