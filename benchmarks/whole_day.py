"""Times a scorer's whole day against a hand-written job: `python benchmarks/whole_day.py --help`.

The third day after training counts. It is run several times, and so is the peer's job for that day.
LEADHIVE_ENGINE chooses the engine.
"""

import argparse
import json
import resource
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import yaml
from day import leads, peer
from day.command import timed
from harness import Cost, Profile, compare, cost, project_on_fresh_engine
from scoring.spark_session import arrow_session

if TYPE_CHECKING:
    from leadhive.warehouse.session import Warehouse

FORMS = {
    "udf": {"scoring": "udf"},
    "sql": {"scoring": "sql"},
    "transform": {"scoring": "transform"},
    "udf_all_reasons": {"scoring": "udf", "reasons": list("ABCDF")},
}
# Two weekly copies to learn from, the training day, and three more.
OFFSETS = [-14, -7, 0, 1, 2, 3]
DAY = leads.day_at(OFFSETS[-1])
AGE = f"CAST(DATEDIFF('{DAY}', created_on) AS DOUBLE)"


@contextmanager
def peer_job(warehouse: "Warehouse", version: Path, files: Path) -> Iterator[Callable[[], object]]:
    """It leaves its rows in the table leadhive.peer."""
    out, result = files.with_name("peer"), ", ".join(f"{name} {type_}" for name, type_ in peer.RESULT.items())
    warehouse.execute(f"CREATE EXTERNAL TABLE leadhive.peer ({result}) STORED AS PARQUET LOCATION '{out.as_uri()}'")
    features = [each["feature"] for each in peer.recipe_in(version)["inputs"]]
    columns = ["id", *(f"{AGE} AS {name}" if name == "lead_age" else name for name in features)]
    if warehouse.dialect.name == "spark":
        with arrow_session() as spark:
            spark.sparkContext.addPyFile(peer.__file__)

            def score(batches: Iterator) -> Iterator:
                # Spark's workers have the file as `peer`, and not as `day.peer`.
                return __import__("peer").graded(version, batches)

            def job() -> None:
                rows = spark.read.parquet(str(files / f"p_date={DAY}")).selectExpr(*columns)
                rows.mapInArrow(score, result).write.parquet(str(out), "overwrite")

            # It has a JVM of its own, which no earlier day has warmed up.
            job()
            yield job
    else:
        yield partial(
            warehouse.execute,
            f"INSERT OVERWRITE TABLE leadhive.peer SELECT TRANSFORM(id, {', '.join(features)}) "
            f"USING 'python3 {peer.__file__} {version}' AS ({result}) "
            f"FROM (SELECT {', '.join(columns)} FROM {leads.TABLE} WHERE p_date = '{DAY}') AS leads",
        )


def refuse_other_results(warehouse: "Warehouse", rows: int) -> None:
    both = f"leadhive.bench_grade AS ours JOIN leadhive.peer AS peer ON peer.id = ours.id WHERE p_date = '{DAY}'"
    (found,) = warehouse.fetch(
        f"SELECT COUNT(*) AS leads, MAX(ABS(ours.probability - peer.probability)) AS difference FROM {both}"
    )
    if found["leads"] != rows or found["difference"] > 1e-5:
        raise SystemExit(f"The peer's results are not ours: {found}")
    explained = f"SELECT ours.reasons AS a, peer.reasons AS b FROM {both} AND ours.probability > 0.601 LIMIT 1000"
    for row in warehouse.fetch(explained):
        ours, theirs = ([abs(each["contribution"]) for each in json.loads(text)] for text in row.values())
        np.testing.assert_allclose(ours, theirs, atol=1e-5, err_msg="The peer's reasons are not ours.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=["udf", "sql"])
    parser.add_argument("--runs", type=int, default=3, help="of the day that counts")
    parser.add_argument("--profile", type=int, default=0, metavar="N", help="print the N slowest kinds of statement")
    options = parser.parse_args()
    with project_on_fresh_engine(**leads.config(scoring="udf")) as (project, folder):
        from leadhive.local.runner import Runner
        from leadhive.warehouse.run import connect

        files, warehouse = folder / "leads", connect(project)
        leads.create_source(warehouse, files, options.rows, OFFSETS)
        print(f"{warehouse.dialect.name}, {options.rows:,} leads", flush=True)
        # In a process of its own, so that this one's memory is that of the days without training.
        print(f"Training day: {timed('run', 'bench', '--day', leads.TRAINING_DAY)[0]:.1f} s", flush=True)

        def run_day(form: str, offset: int) -> Cost:
            (folder / "leadhive.yml").write_text(yaml.safe_dump(leads.config(**FORMS[form]), sort_keys=False))
            profile = Profile()
            taken = cost(partial(Runner(on_task=profile.start_task).run, "bench", leads.day_at(offset)))
            memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
            print(f"{form}, day {offset}: {taken}, {profile.statements} statements, {memory:.0f} MiB at most")
            profile.show(options.profile)
            return taken

        days = {form: [run_day(form, offset) for offset in [1, 2, *[3] * options.runs]] for form in options.forms}
        (metadata,) = folder.rglob("metadata.json")
        with peer_job(warehouse, metadata.parent, files) as job:
            by_peer = [cost(job) for _ in range(options.runs)]
        refuse_other_results(warehouse, options.rows * (100 + OFFSETS[-1]) // 100)
        for form, (first, _, *third) in days.items():
            compare(f"{form}, first day", [first], "the peer", by_peer)
            compare(form, third, "the peer", by_peer)


if __name__ == "__main__":
    main()
