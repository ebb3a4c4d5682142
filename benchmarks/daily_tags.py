"""One day of 20 additive tags with 90-day windows, against one query that rescans the events.

Usage: python benchmarks/daily_tags.py [EVENTS]
"""

import sys
from datetime import date, timedelta
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from harness import Cost, Profile, compare, cost, project_on_fresh_engine, seconds

DAYS = [date(2022, 3, 1) + timedelta(days=offset) for offset in range(91)]
WINDOW, EVENTS_PER_USER_DAY = 90, 20

# Each tag's aggregate, column and filter, and how a rescanning query says the same.
_FILTERS = [None, "action = 1", "action = 2", "minutes > 30"]
_AGGREGATES = {
    "sum": ("amount", "COALESCE(SUM({}), 0)"),
    "count": (None, "COUNT({})"),
    "mean": ("minutes", "AVG({})"),
    "daily_mean": ("minutes", f"COALESCE(SUM({{}}), 0) / {WINDOW}"),
    "max": ("amount", "MAX({})"),
}
TAGS, RESCANS = {}, {}
for aggregate, (column, expression) in _AGGREGATES.items():
    for number, where in enumerate(_FILTERS):
        name = f"{aggregate}_{number}"
        TAGS[name] = {"kind": "statistic", "source": "events", "aggregate": aggregate, "of": column, "where": where}
        TAGS[name]["window"] = WINDOW
        value = f"CASE WHEN {where} THEN {column or 1} END" if where else column or "1"
        RESCANS[name] = f"{expression.format(value)} AS {name}"


def write_events(folder: Path, events: int) -> int:
    """Each day, a quarter of the users are active. Returns the number of users."""
    active = events // WINDOW // EVENTS_PER_USER_DAY
    for day in DAYS:
        chance, count = np.random.default_rng(day.toordinal()), active * EVENTS_PER_USER_DAY
        rows = {
            "user_id": chance.permutation(chance.choice(4 * active, active, replace=False).repeat(EVENTS_PER_USER_DAY)),
            "action": chance.integers(0, 5, count),
            "minutes": chance.integers(1, 60, count),
            "amount": chance.integers(1, 10_000, count) / 100,
        }
        (folder / f"p_date={day}").mkdir(parents=True)
        pq.write_table(pa.table(rows), folder / f"p_date={day}" / "events.parquet")
    return 4 * active


def main(events: int) -> None:
    source = {"table": "leadhive.events", "holds": "events", "id": "user_id", "day": "p_date"}
    users = {"table": "leadhive.users", "holds": "static", "id": "id"}
    config = {"start_date": DAYS[0], "sources": {"events": source, "users": users}, "population": "users", "tags": TAGS}
    with project_on_fresh_engine(**config) as (project, folder):
        from leadhive.local.runner import Runner
        from leadhive.warehouse.loading import load
        from leadhive.warehouse.run import Run, connect

        everyone = pa.table({"id": np.arange(write_events(folder / "events", events))})
        runner, warehouse = Runner(on_task=lambda _: None), connect(project)
        run = Run(project, warehouse, DAYS[-1])
        load(run, "users", everyone.schema, everyone.to_batches(), len(everyone))
        warehouse.execute(
            "CREATE EXTERNAL TABLE leadhive.events (user_id BIGINT, action BIGINT, minutes BIGINT, amount DOUBLE) "
            f"PARTITIONED BY (p_date STRING) STORED AS PARQUET LOCATION '{(folder / 'events').as_uri()}'"
        )
        warehouse.execute("MSCK REPAIR TABLE leadhive.events")
        print(f"{warehouse.dialect.name}, {events:,} events in the window")
        print(f"First run, which builds the partials: {seconds(partial(runner.run, 'user_tags', DAYS[-2])):.1f} s")
        rescanned = []

        def rescan() -> None:
            rescanned.append(
                warehouse.scratch(
                    f"SELECT user_id, {', '.join(RESCANS.values())} FROM leadhive.events "
                    f"WHERE p_date BETWEEN '{DAYS[-WINDOW]}' AND '{DAYS[-1]}' GROUP BY user_id"
                )
            )

        def whole(dag_id: str) -> Cost:
            profile = Profile()
            taken = cost(partial(Runner(on_task=profile.start_task).run, dag_id, DAYS[-1]))
            print(f"{dag_id}: {taken}, {profile.statements} statements", flush=True)
            profile.show(5)
            return taken

        # In turns, since both sides speed up while the server compiles their code. The first round is left out.
        ours, theirs = zip(*[(whole("user_tags"), cost(rescan)) for _ in range(4)][1:], strict=True)
        whole("user_profile")
        compare("The whole user_tags run", ours, "one rescanning query", theirs)
        totals = ", ".join(f"SUM({name}) AS {name}" for name in TAGS)
        with connect(project) as session:
            tables = f"leadhive.user_tags_base WHERE p_date = '{DAYS[-1]}'", rescanned[-1]
            found = [list(session.fetch(f"SELECT {totals} FROM {table}")[0].values()) for table in tables]
        np.testing.assert_allclose(*np.array(found, float), rtol=1e-9)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 50_000_000)
