"""`leadhive backtest`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from leadhive.cli import console, options
from leadhive.cli.workspace import configured_project, workspace
from leadhive.config.base import suggest
from leadhive.errors import LeadhiveError

if TYPE_CHECKING:
    from leadhive.training.replay import Replay


def backtest(
    scorer: Annotated[str, Argument(help="A scorer's name in the YAML.")],
    first: Annotated[str, Option("--from", help="The first day to replay, yyyy-mm-dd.")],
    last: Annotated[str, Option("--to", help="The last. Wins count up to the latest day that has data.")],
    every: Annotated[int | None, Option(min=1, help="Days between two replays. By default, retrain_every.")] = None,
    against: Annotated[str | None, Option(help="The source's column with the score that you use today.")] = None,
    out: Annotated[Path, Option(help="The report to write.")] = Path("backtest.html"),
) -> None:
    """Replay past days with models that knew only the past, and count the wins that followed. Nothing is published."""
    project = configured_project()
    if scorer not in project.scorers:
        raise LeadhiveError(f"There is no scorer {scorer}. {suggest(scorer, project.scorers)}")
    if out.suffix.lower() != ".html" or out.is_dir():
        raise LeadhiveError(f"--out is {out}. Name a file that ends in .html.")
    days = options.day_range(project, first, last)
    out.parent.mkdir(parents=True, exist_ok=True)
    with workspace("backtest", project) as space, space.session() as run:
        from leadhive.lifecycle import backtest as replaying
        from leadhive.training.report import backtest_html
        from leadhive.warehouse.publishing import prepare

        run.warehouse.remember()
        prepare(run.warehouse)
        found = replaying.backtest(run, scorer, days[0], days[-1], every, against, console.progress)
    out.write_text(backtest_html(scorer, found), "utf-8")
    show_replay(found)
    console.tell("\n".join([*found.notes, f"The report is {out}"]))


def show_replay(found: "Replay") -> None:
    from leadhive.training.replay import TOPS

    days = [
        [day.name, *(f"{count:,.0f}" for count in (day.leads, day.predicted, day.wins, *day.held.values()))]
        for day in found.days
    ]
    orders = [
        f"best {TOPS[-1]:.0%}: {name.lower()}" if not place else name.lower() for place, name in enumerate(found.held)
    ]
    console.show_rows(["day", "open", "predicted", "won", *orders], days)
    console.show("")
    rows = [[name, *map(str, row)] for name, row in found.held.items()]
    console.show_rows(["wins held", *(f"best {top:.0%}" for top in TOPS)], rows)
    console.show(f"\n{found.verdict}")
