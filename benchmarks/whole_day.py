"""Times a scorer's whole day against a hand-written job: `python benchmarks/whole_day.py --help`.

LEADHIVE_ENGINE chooses the engine.
"""

import argparse
import json
import resource
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import yaml
from day import leads, peer
from day.command import timed
from harness import Profile, project_on_fresh_engine, seconds
from scoring.spark_session import arrow_session

if TYPE_CHECKING:
    from leadhive.warehouse.session import Warehouse

FORMS = {
    "udf": {"scoring": "udf"},
    "sql": {"scoring": "sql"},
    "transform": {"scoring": "transform"},
    "udf_all_reasons": {"scoring": "udf", "reasons": list("ABCDF")},
}


@contextmanager
def peer_job(warehouse: "Warehouse", version: Path, files: Path) -> Iterator[Callable[[], object]]:
    """It leaves its rows in the table leadhive.peer."""
    out, result = files.with_name("peer"), ", ".join(f"{name} {type_}" for name, type_ in peer.RESULT.items())
    warehouse.execute(f"CREATE EXTERNAL TABLE leadhive.peer ({result}) STORED AS PARQUET LOCATION '{out.as_uri()}'")
    if warehouse.dialect.name == "spark":
        with arrow_session() as spark:
            spark.sparkContext.addPyFile(peer.__file__)

            def score(batches: Iterator) -> Iterator:
                # Spark's workers have the file as `peer`, and not as `day.peer`.
                return __import__("peer").graded(version, batches)

            yield lambda: spark.read.parquet(str(files)).mapInArrow(score, result).write.parquet(str(out), "overwrite")
    else:
        columns = ", ".join(each["feature"] for each in peer.recipe_in(version)["inputs"])
        yield partial(
            warehouse.execute,
            f"INSERT OVERWRITE TABLE leadhive.peer SELECT TRANSFORM(id, {columns}) "
            f"USING 'python3 {peer.__file__} {version}' AS ({result}) "
            f"FROM {leads.TABLE} WHERE p_date = '{leads.FIRST_DAY}'",
        )


def refuse_other_results(warehouse: "Warehouse", day: date, rows: int) -> None:
    both = f"leadhive.bench_grade AS ours JOIN leadhive.peer AS peer ON peer.id = ours.id WHERE p_date = '{day}'"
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
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=["udf", "udf_all_reasons", "sql"])
    parser.add_argument("--days", type=int, default=3, help="for each form and the peer; the last one counts")
    parser.add_argument("--profile", type=int, default=0, metavar="N", help="print the N slowest kinds of statement")
    options = parser.parse_args()
    days = [leads.FIRST_DAY + timedelta(days=offset) for offset in range(1 + options.days * len(options.forms))]
    with project_on_fresh_engine(**leads.config(scoring="udf")) as (project, folder):
        from leadhive.local.runner import Runner
        from leadhive.warehouse.run import connect

        files, warehouse, waiting = folder / "leads", connect(project), iter(days)
        leads.write(files, options.rows)
        leads.create_source(warehouse, files, days)
        print(f"{warehouse.dialect.name}, {options.rows:,} leads", flush=True)
        # In a process of its own, so that this one's memory is that of the days without training.
        print(f"Training day: {timed('run', 'bench', '--day', next(waiting))[0]:.1f} s", flush=True)

        def run_day(form: str) -> float:
            (folder / "leadhive.yml").write_text(yaml.safe_dump(leads.config(**FORMS[form]), sort_keys=False))
            profile = Profile()
            taken = seconds(partial(Runner(on_task=profile.start_task).run, "bench", next(waiting)))
            memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
            print(f"{form}: {taken:.1f} s, {profile.statements} statements, {memory:.0f} MiB at most", flush=True)
            profile.show(options.profile)
            return taken

        warm = {form: [run_day(form) for _ in range(options.days)][-1] for form in options.forms}
        (metadata,) = folder.rglob("metadata.json")
        with peer_job(warehouse, metadata.parent, files) as job:
            # On Spark the peer has a JVM of its own, which no training day has warmed up.
            runs = max(options.days, 2 if warehouse.dialect.name == "spark" else 1)
            by_peer = [seconds(job) for _ in range(runs)]
        print(f"peer: {', '.join(f'{each:.1f} s' for each in by_peer)}")
        refuse_other_results(warehouse, days[-1], options.rows)
        for form, taken in warm.items():
            print(f"{form} / peer: {taken / by_peer[-1]:.2f}")
        if {"udf", "udf_all_reasons"} <= warm.keys():
            print(f"udf_all_reasons / udf: {warm['udf_all_reasons'] / warm['udf']:.2f}")


if __name__ == "__main__":
    main()
