"""The step of the manage_model DAG: import, promote, roll back, preview, backtest."""

import logging
from dataclasses import replace
from datetime import date
from typing import Any

from leadhive.config.days import parse_day
from leadhive.config.project import Project
from leadhive.errors import LeadhiveError
from leadhive.warehouse.run import Run
from leadhive.warehouse.storage import upload

log = logging.getLogger(__name__)

# By action: the params that it needs, and those that it may have.
_PARAMS = {
    "import": (("file", "trained_through"), ("mapping", "missing")),
    "backtest": (("from", "to"), ("every", "against")),
    "promote": (("version",), ()),
    "rollback": ((), ()),
    "preview": ((), ()),
}


def check_params(project: Project, params: dict[str, Any]) -> None:
    action = params["action"]
    needed, optional = _PARAMS[action]
    for name in (name for both in _PARAMS.values() for names in both for name in names):
        is_given = params.get(name) not in (None, "", {})
        if name in needed and not is_given:
            raise LeadhiveError(f"{action} needs `{name}`.")
        if is_given and name not in (*needed, *optional):
            raise LeadhiveError(f"{action} takes no `{name}`.")
    if params["file"]:
        upload(project, params["file"])


def manage(run: Run) -> dict[str, Any]:
    """Previews or backtests the YAML, imports a model, or records which version is used from the run's day on."""
    from leadhive.features.examples import leads_of
    from leadhive.lifecycle.backtest import backtest
    from leadhive.lifecycle.importing import imported_version
    from leadhive.lifecycle.registry import Decision, Registry
    from leadhive.scoring.comparison import preview
    from leadhive.scoring.comparison_text import as_text

    scorer, action = run.params["scorer"], run.params["action"]
    if action == "preview":
        found = preview(run, scorer)
        log.info("Nothing was published or promoted.\n%s", as_text(found))
        return found
    if action == "backtest":
        first, last = (parse_day(run.params[name], name) for name in ("from", "to"))
        replay = backtest(run, scorer, first, last, run.params.get("every"), run.params.get("against") or None)
        verdict = "Its scores are private." if scorer in run.project.privacy.names else replay.verdict
        log.info("%s The Models page has the report.", verdict)
        return {"verdict": verdict}
    registry = Registry(run, scorer)
    registry.prepare()
    if action == "import":
        trained_through = parse_day(run.params["trained_through"], "trained_through")
        leads, file = leads_of(run, scorer), upload(run.project, run.params["file"])
        mapping, missing = run.params.get("mapping") or {}, run.params.get("missing")
        version = imported_version(run, leads, file, trained_through, mapping, missing)
        registry.add(version, leads)
        log.info("Imported as %s. Promote it to use it.", version.name)
        return {
            "model_version": version.name,
            "auc": version.metadata.evaluation.auc,
            "cautions": list(version.metadata.cautions.values()),
        }
    key = f"{action}-{run.key}"
    # A retry must not see its own decision, or it would roll back the rollback.
    history = registry.history(run.day, without=key)
    current = history[-1] if history else None
    version = registry.require(run.params["version"] or _previous(history, scorer, run.day))
    if version.metadata.day > run.day:
        raise LeadhiveError(f"{version.name} has seen data up to {version.metadata.day}, so it cannot score {run.day}.")
    if changed := version.metadata.changed_since(run.project, dict.fromkeys(leads_of(run, scorer).dated, "number")):
        raise LeadhiveError(
            f"{version.name} needs {', '.join(changed)} as the YAML defined it then. Restore that first."
        )
    decision = Decision(run.day, "manual", version.name, f"{version.name} was promoted by hand.", registry.config, key)
    if action == "rollback":
        decision = replace(decision, action="rollback", reason=f"Rolled back from {current} to {version.name}.")
    registry.decide(replace(decision, champion=current))
    log.info("%s It is used from %s. Rerun the days that should have its scores.", decision.reason, run.day)
    return {"model_version": version.name, "from": run.day.isoformat()}


def _previous(history: list[str], scorer: str, day: date) -> str:
    if len(history) < 2:
        raise LeadhiveError(f"{scorer} had no earlier model to roll back to on {day}.")
    return history[-2]
