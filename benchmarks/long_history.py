"""A steady day of all daily DAGs with 400 days of history, against the same with 40.

Usage: python benchmarks/long_history.py [RUNS]

Each day has 40,000 events of 50,000 leads. There are tags, a scorer with `from_events`, and a call list that has had a
control group on every day. The first day trains and fills the caches. The third counts, and the two take turns at it.
"""

import sys
from datetime import date
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import yaml
from day import leads
from harness import Cost, Profile, compare, cost, project_on_fresh_engine

from leadhive.config.loader import load_project

HISTORIES, EVENTS_A_DAY, LEADS, CALLS = (40, 400), 40_000, 50_000, 1000
OFFSETS = [-14, -7, 0, 1, 2]
STATISTIC = {"kind": "statistic", "source": "events"}
TAGS = {
    "spent_30d": STATISTIC | {"aggregate": "sum", "of": "amount", "window": 30},
    "spent_365d": STATISTIC | {"aggregate": "sum", "of": "amount", "window": 365},
    "visits_ever": STATISTIC | {"aggregate": "count"},
    "last_seen": STATISTIC | {"aggregate": "days_since_last"},
    "pages_90d": STATISTIC | {"aggregate": "count_distinct", "of": "page", "window": 90},
    "top_pages": STATISTIC | {"aggregate": "top", "of": "page", "n": 2},
    "hot": {"kind": "rule", "when": "bench.grade IN ('A', 'B')"},
}


def config(history: int) -> dict:
    settings = leads.config(features={"category_0": "category", "visiting": {"from_events": "events"}})
    settings["sources"]["leads"]["user"] = "id"
    settings["sources"]["events"] = {"table": f"leadhive.events_{history}", "holds": "events", "id": "id", "day": "dt"}
    audiences = {"calls": {"of": "bench", "top": CALLS, "control": 0.1, "columns": ["top_pages", "reasons"]}}
    return settings | {"database": f"history_{history}", "population": "events", "tags": TAGS, "audiences": audiences}


def write_events(folder: Path, days: list[date], known: pa.Table) -> None:
    """Leads that are likelier to be won come more often."""
    eagerness = np.exp(leads.linear_margin(np.array([known[name] for name in leads.NUMBERS])))
    pages = pa.array(["blog", "docs", "pricing", "careers", "contact"])
    for day in days:
        chance = np.random.default_rng(day.toordinal())
        rows = {
            "id": known["id"].take(chance.choice(len(known), EVENTS_A_DAY, p=eagerness / eagerness.sum())),
            "page": pages.take(chance.choice(len(pages), EVENTS_A_DAY, p=[0.5, 0.25, 0.15, 0.05, 0.05])),
            "amount": chance.integers(1, 10_000, EVENTS_A_DAY) / 100,
        }
        (folder / f"dt={day}").mkdir(parents=True)
        pq.write_table(pa.table(rows), folder / f"dt={day}" / "0.parquet")


def add_earlier_lists(run, days: list[date], known: pa.Table) -> None:
    """As if the call list had been published on these days."""
    from leadhive.audiences.schema import AudienceTables
    from leadhive.warehouse.marks import Kind, Mark, Marks
    from leadhive.warehouse.tables import folder_of

    tables = AudienceTables(run.project)
    folder = Path(folder_of(run.warehouse, tables.control.name).removeprefix("file:"))
    for day in days:
        places = np.random.default_rng(day.toordinal()).choice(len(known), CALLS, replace=False)
        ids, is_held = known["id"].take(places), (places % 10 == 0).astype("int32")
        (own := folder / f"p_date={day}" / "audience=calls").mkdir(parents=True)
        rows = {"id": ids, "user_id": ids, "is_held_back": is_held, "control": np.full(CALLS, 0.1)}
        pq.write_table(pa.table(rows), own / "0.parquet")
    run.warehouse.execute(f"MSCK REPAIR TABLE {tables.control.name}")
    Marks(run.warehouse).add([Mark(Kind.PUBLISHED, tables.listed("calls").name)], *days)


def main(runs: int) -> None:
    with project_on_fresh_engine(**config(HISTORIES[0])) as (project, folder):
        from leadhive.local.runner import Runner
        from leadhive.warehouse.run import Run, connect

        def run_day(history: int, offset: int, shown: int = 0) -> Cost:
            (folder / "leadhive.yml").write_text(yaml.safe_dump(config(history), sort_keys=False))
            profile = Profile()
            runner = Runner(on_task=profile.start_task)
            taken = cost(partial(list, (runner.run(dag_id, leads.day_at(offset)) for dag_id in runner.daily)))
            print(f"{history} days, day {offset}: {taken}, {profile.statements} statements", flush=True)
            profile.show(shown)
            return taken

        warehouse = connect(project)
        leads.create_source(warehouse, folder / "leads", LEADS, OFFSETS)
        known = pq.read_table(folder / "leads" / f"p_date={leads.TRAINING_DAY}" / "0.parquet")
        for history in HISTORIES:
            days, files = [leads.day_at(each) for each in range(-history, OFFSETS[-1] + 1)], folder / f"{history}"
            write_events(files, days, known)
            warehouse.execute(
                f"CREATE EXTERNAL TABLE leadhive.events_{history} (id STRING, page STRING, amount DOUBLE) "
                f"PARTITIONED BY (dt STRING) STORED AS PARQUET LOCATION '{files.as_uri()}'"
            )
            warehouse.execute(f"MSCK REPAIR TABLE leadhive.events_{history}")
            run_day(history, 0)
            with connect(own := load_project(folder)) as session:
                add_earlier_lists(Run(own, session, days[-1]), days[:history], known)
            run_day(history, 1)
        rounds = [[run_day(history, 2, 8 * (turn == 0)) for history in HISTORIES] for turn in range(runs)]
    short, long = zip(*rounds, strict=True)
    compare(f"{HISTORIES[1]} days", long, f"{HISTORIES[0]} days", short)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 3)
