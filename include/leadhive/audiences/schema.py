"""The tables of the declared audiences."""

from collections.abc import Sequence

from leadhive.config.project import Project
from leadhive.templating.types import Column
from leadhive.warehouse.tables import Table

MEMBERS_PREFIX = "leadhive_members_"


class AudienceTables:
    def __init__(self, project: Project) -> None:
        self._database = database = project.database
        self._audiences = project.audiences
        self.summary = Table(
            f"{database}.audiences_summary",
            "Each audience's size, and what has become of those listed and those held back so far",
            [
                Column("audience", "string", "The audience's name"),
                Column("members", "bigint", "All whom it selects, new or not, and held back or not"),
                Column("listed", "bigint", "Rows in the day's list"),
                Column("held_back", "bigint", "Those kept off the day's list as its control group"),
                Column("ever_listed", "bigint", "All who were listed while open, up to this day"),
                Column("listed_won", "bigint", "Those of them who have converted, or for churn come back"),
                Column("ever_held_back", "bigint", "All who were held back while open, up to this day"),
                Column("held_back_won", "bigint", "Those of them who have converted, or for churn come back"),
                Column("effect", "double", "The first conversion rate less the second"),
                Column("effect_low", "double", "The lower end of its 95% interval"),
                Column("effect_high", "double", "The upper end"),
            ],
        )
        self.delivery = Table(
            f"{database}.audiences_delivery",
            "How the latest attempt at each delivery ended",
            [
                Column("status", "string", "sent, refused (some rows), failed or held"),
                Column("members", "bigint", "The audience's size, if it was let through"),
                Column("rows_sent", "bigint", "Rows that the destination has taken"),
                Column("rows_refused", "bigint", "Rows that it has refused"),
                Column("detail", "string", "Why it did not all go through"),
                Column("ended_at", "string", "UTC"),
                Column("rows_cleared", "bigint", "Rows that were to be removed from it, or to lose a value"),
            ],
            ("p_date", "audience", "destination"),
        )
        self.refused = Table(
            f"{database}.audiences_refused",
            "The rows that a destination refused in the day's latest attempt",
            [
                Column("id", "string", "The lead's or the user's id"),
                Column("reason", "string", "The receiver's own words"),
                Column("place", "bigint", "Rises in the order of sending"),
            ],
            ("p_date", "audience", "destination"),
        )
        self.ledger = Table(
            f"{database}.leadhive_ledger",
            "What each destination has accepted. For each row, the latest entry counts",
            [
                Column("row_key", "string", "By what the receiver knows the row"),
                Column("id", "string", "The lead's or the user's id"),
                Column("accepted", "string", "A digest of the row as it was taken. ? if in doubt, NULL if it has none"),
                Column("accepted_on", "string", "The day on which it was last taken"),
                Column("filled", "string", "The columns that had a value then"),
                Column("refused", "string", "The digest of the row as it was last refused for its own sake"),
                Column("place", "bigint", "Within an entry, the highest counts"),
            ],
            ("audience", "destination", "p_entry"),
        )
        self.control = Table(
            f"{database}.leadhive_control",
            "Who was listed and who was held back",
            [
                Column("id", "string", "The lead's or the user's id"),
                Column("user_id", "string", "The user's id"),
                Column("is_held_back", "int", "1 or 0"),
                Column("control", "double", "The share that was held back"),
            ],
            ("p_date", "audience"),
        )

        self.entered = Table(
            f"{database}.leadhive_entered",
            "A cache of who was listed or held back up to some day",
            [*self.control.columns[:3], Column("starts_on", "string", "The first of those days")],
            ("audience", "p_build"),
        )

    def members(self, name: str, columns: Sequence[Column] = ()) -> Table:
        """Each destination tells from these who is new to it."""
        if not self._audiences[name].only_new:
            return self.listed(name, columns)
        return Table(f"{self._database}.{MEMBERS_PREFIX}{name}", "An audience's whole list, new or not", columns)

    def listed(self, name: str, columns: Sequence[Column] = ()) -> Table:
        return Table(f"{self._database}.audience_{name}", "An audience", columns)
