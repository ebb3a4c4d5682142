"""The User page: one id's tags, live values and grades."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from leadhive.config.project import Project
from leadhive.errors import LeadhiveError
from leadhive.models.tables import ScorerTables
from leadhive.realtime.reading import open_store
from leadhive.tags.tables import TagTables
from leadhive.ui.published import days_of, rows_on
from leadhive.ui.rendering import page
from leadhive.ui.scores import explained
from leadhive.ui.visit import VisitDep
from leadhive.warehouse.run import Run
from leadhive.warehouse.session import Row

# Each is a scan of a whole partition.
HISTORY_DAYS = 7
MOST_ROWS = 700

router = APIRouter()


@router.get("/user")
def user(visit: VisitDep, id: Annotated[str, Query(max_length=1000)] = "") -> Response:
    project = visit.project
    visit.must_read("user_profile", *project.scorers, *(["realtime_sync"] if project.live_tags else []))
    found: dict[str, Any] = {"profiles": [], "graded": {}, "live": None, "live_problem": None}
    if id:
        with_tags = bool(project.population) and visit.may_read("user_profile")
        found |= visit.load(_history, id, with_tags, tuple(visit.scorers()), slow=True)
        if project.live_tags and visit.may_read("realtime_sync"):
            found |= _live(project, id)
    return page(visit.request, "user", id=id, tags=project.tags, history_days=HISTORY_DAYS, **found)


def _history(run: Run, id: str, with_tags: bool, scorers: tuple[str, ...]) -> dict[str, Any]:
    profile = TagTables(run.project).profile
    # By scorer, and by whether they are this user's: a lead and a user may have the same id and nothing else in common.
    graded: dict[tuple[str, bool], dict[str, list[Row]]] = {}
    days = days_of(run, profile)[-HISTORY_DAYS:] if with_tags else []
    profiles, has_days = rows_on(run, profile, days, user_id=id), bool(days)
    for scorer in scorers:
        table = ScorerTables(run.project, scorer).results.name
        if days := days_of(run, table)[-HISTORY_DAYS:]:
            has_days = True
            rows = run.warehouse.rows("ui/leads_of.sql", table=table, days=days, id=id, limit=MOST_ROWS)
            rows.sort(key=lambda row: (row["p_date"], row["probability"]), reverse=True)
            for row in explained(run, scorer, rows):
                graded.setdefault((scorer, row["user_id"] == id), {}).setdefault(row["id"], []).append(row)
    profiles.sort(key=lambda row: row["p_date"], reverse=True)
    own_first = dict(sorted(graded.items(), key=lambda part: not part[0][1]))
    return {"profiles": profiles, "graded": own_first, "has_days": has_days}


def _live(project: Project, id: str) -> dict[str, Any]:
    try:
        return {"live": open_store(project).of_user(id)}
    except LeadhiveError as error:
        return {"live_problem": str(error)}
