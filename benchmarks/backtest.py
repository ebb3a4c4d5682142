"""A backtest of 12 days, each with a model of its own, against one day of the scorer's DAG that trains.

Usage: python benchmarks/backtest.py [LEADS] [RUNS]
"""

import sys
from functools import partial

from day import leads
from harness import compare, cost, project_on_fresh_engine

# Weekly copies: two before the first day that is replayed, and one after the last.
OFFSETS = list(range(-14, 85, 7))


def main(count: int = 20_000, runs: int = 3) -> None:
    with project_on_fresh_engine(**leads.config(retrain_every=7)) as (project, folder):
        from leadhive.lifecycle.backtest import backtest
        from leadhive.local.runner import Runner
        from leadhive.warehouse.run import Run, connect

        warehouse, days = connect(project), [leads.day_at(each) for each in OFFSETS[2:]]
        leads.create_source(warehouse, folder / "leads", count, OFFSETS)
        train = partial(Runner(on_task=lambda _: None).run, "bench", days[-1], {"retrain": True})

        def replay() -> None:
            with connect(project) as session:
                session.remember()
                if len(backtest(Run(project, session, days[-1]), "bench", days[0], days[-2], None, None).days) != 12:
                    raise SystemExit("Not every day was replayed.")

        # Warms the server up.
        train()
        training, replays = zip(*((cost(train), cost(replay)) for _ in range(runs)), strict=True)
    compare("The backtest", replays, "a training day", training)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
