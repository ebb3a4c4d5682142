"""What an audience's lists have done: the conversion of those listed, against those held back by chance."""

from datetime import date

from leadhive.audiences.deliveries import first_delivery, is_due
from leadhive.audiences.entered import entered
from leadhive.audiences.schema import AudienceTables
from leadhive.features.examples import leads_of
from leadhive.training.conversion import difference
from leadhive.warehouse.publishing import published_days
from leadhive.warehouse.run import Run
from leadhive.warehouse.session import Row


def effect_of(run: Run, name: str) -> Row:
    """In the columns of the summary."""
    warehouse, audience = run.warehouse, run.project.audiences[name]
    everyone = entered(run, name, days := _days_in_use(run, name))
    leads = leads_of(run, str(audience.measured_by))
    by_user = audience.of != leads.name
    results = leads.results(everyone, run.day, by_user=by_user)
    key = "user_id" if by_user and not leads.scorer.label.is_each_day else "id"
    wanted = leads.label_of_an_outcome
    groups = warehouse.rows("audiences/effect.sql", entered=everyone, results=results, key=key, wanted=wanted)
    found = {row["is_held_back"]: row for row in groups}
    listed, held = ((found[group]["won"], found[group]["members"]) if group in found else (0, 0) for group in (0, 1))
    counts = dict(zip(("listed_won", "ever_listed", "held_back_won", "ever_held_back"), (*listed, *held), strict=True))
    # A day's list goes out after that day has ended, so the first has had no time to work.
    if not (listed[1] and held[1]) or days[0] == run.day:
        return counts
    return counts | dict(zip(("effect", "effect_low", "effect_high"), difference(listed, held), strict=True))


def _days_in_use(run: Run, name: str) -> list[date]:
    """Nobody acted on the lists that a backfill made of the days before the first delivery."""
    is_first_now = run.project.audiences[name].to and is_due(run)
    first = first_delivery(run, name) or (run.day if is_first_now else date.min)
    return sorted(
        day for day in published_days(run, AudienceTables(run.project).listed(name).name) if first <= day <= run.day
    )
