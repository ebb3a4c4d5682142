"""Makes the tasks of leadhive's own DAGs."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Any

from airflow.sdk import DAG

from leadhive.config.base import suggest
from leadhive.config.project import Project
from leadhive.errors import LeadhiveError, NotEnoughDataError
from leadhive.operators.sensor import Awaited, InputSensor
from leadhive.operators.step import StepOperator
from leadhive.sources.link_counts import links_table, publish_links
from leadhive.sources.table import SourceTable
from leadhive.sources.waiting import delay
from leadhive.warehouse.publishing import (
    is_pending,
    is_published,
    is_skipped,
)
from leadhive.warehouse.run import Run


class Tasks:
    """Each step is called with the run and then `arguments`. `check` raises for params that no schema can refuse."""

    def __init__(
        self,
        dag: DAG,
        project: Project,
        *arguments: Any,
        check: Callable[[Project, dict[str, Any]], object] | None = None,
        not_in_backfill: Sequence[str] = (),
    ) -> None:
        self._dag, self._project, self._arguments = dag, project, arguments
        self._check, self._not_in_backfill = check, not_in_backfill

    def step(
        self,
        step: Callable[..., Any],
        *,
        task_id: str | None = None,
        sql: Sequence[str] = (),
        reads: Sequence[str] = (),
        publishes: Sequence[str] = (),
        one_run_at_a_time: bool = False,
    ) -> StepOperator:
        """`sql` names its main templates, and `reads` and `publishes` its tables. Runs publish one at a time."""
        return StepOperator(
            task_id=task_id or step.__name__,
            doc_md=step.__doc__,
            project=self._project,
            check=self._check_run,
            step=lambda run: step(run, *self._arguments),
            sql=sql,
            reads=reads,
            publishes=publishes,
            max_active_tis_per_dag=1 if one_run_at_a_time or publishes else None,
        )

    def count_links(self, sources: Sequence[str], after: StepOperator) -> None:
        """Records how many of each source's events found a user."""
        for name in sources:
            after >> self.step(
                lambda run, *_, name=name: publish_links(run, name),
                task_id=f"count_links_of_{name}",
                sql=["sources/links.sql", "sources/count_linked.sql"],
                reads=[self._project.sources[each].table for each in self._project.with_logins([name])],
                publishes=[links_table(self._project, name).name],
            )

    def wait_for_source(self, name: str, task: str | None = None) -> InputSensor:
        def awaited(run: Run, can_wait: bool) -> str | None:
            return SourceTable(run, name).awaited(run.day, can_wait)

        return self.wait(task or name, awaited, self._project.sources[name].timeout, sources=[name])

    def wait_for_table(
        self, name: str, table: str, *, required: bool = True, only_if: Callable[..., bool] | None = None
    ) -> InputSensor:
        """Waits for a day that another DAG publishes. `only_if` is called as a step is."""

        def awaited(run: Run, can_wait: bool) -> str | None:
            if only_if and not only_if(run, *self._arguments):
                return None
            if is_pending(run, table):
                return f"{name} to redo {run.day}"
            if is_published(run, table):
                return None
            if not is_skipped(run, table):
                return f"{run.day} to be published in {table}"
            if required:
                raise NotEnoughDataError(f"{name} skipped that day.")
            return None

        # The other DAG first waits for its own sources, and then works.
        longest = max((source.timeout for source in self._project.sources.values()), default=timedelta(0))
        return self.wait(name, awaited, longest + self._project.task_timeout, required, list(self._project.sources))

    def wait(
        self, name: str, awaited: Awaited, timeout: timedelta, required: bool = True, sources: Sequence[str] = ()
    ) -> InputSensor:
        """The time counts from when the last partition of the `sources` can be complete."""

        def longest_delay(run: Run) -> timedelta:
            delays = [timedelta()]
            for source in sources:
                # The source's own sensor reports what is wrong with it.
                with suppress(LeadhiveError):
                    delays.append(delay(SourceTable(run, source), run.day, run.project.timezone))
            return max(delays)

        return InputSensor(
            task_id=f"wait_for_{name}",
            project=self._project,
            check=self._check_run,
            awaited=awaited,
            timeout=timeout.total_seconds(),
            required=required,
            delay=longest_delay,
        )

    def _check_run(self, conf: dict[str, Any], params: dict[str, Any], is_backfill: bool) -> None:
        declared = list(self._dag.params)
        for name in conf:
            if name not in declared:
                raise LeadhiveError(f"{self._dag.dag_id} has no param {name}. {suggest(name, declared)}")
        for name in self._not_in_backfill:
            if is_backfill and params[name]:
                raise LeadhiveError(f"A backfill takes no `{name}`. Trigger a single run for that.")
        if self._check:
            self._check(self._project, params)
