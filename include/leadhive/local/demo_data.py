"""The demo's data. All of it is generated, and none of it is about real people or companies."""

from datetime import date, timedelta
from functools import cache

import numpy as np
import pyarrow as pa

LEADS = 100_000
USERS = 10_000
_OPEN_SHARE = 0.1
_SIGNUP_DAYS = 25
_TEAMS = ["east", "north", "south", "west"]

# Each value with its share of the leads and what it adds to the log-odds of converting.
_CATEGORIES = {
    "job_title": {
        "Sales Manager": (0.1, 0.8),
        "Director of Operations": (0.07, 0.8),
        "SHIFT SUPERVISOR": (0.05, 0.8),
        "Engineer, civil": (0.25, 0),
        "Accountant": (0.2, 0),
        "Buyer": (0.18, 0),
        "Designer": (0.15, 0),
    },
    "acquisition_channel": {
        "Cold Call": (0.1, -1.0),
        "Cold Email": (0.15, -0.6),
        "Organic Search": (0.4, 0.3),
        "Paid Leads": (0.1, -0.3),
        "Paid Search": (0.25, 0.4),
    },
    "company_size": {
        "1-10": (0.2, 0.5),
        "11-50": (0.2, 0.4),
        "51-100": (0.3, 0.1),
        "101-250": (0.1, 0),
        "251-1000": (0.1, -0.4),
        "1000-10000": (0.06, -0.8),
        "10001+": (0.04, -1.2),
    },
    "industry": {
        "Financial Services": (0.1, 0),
        "Furniture": (0.1, -0.1),
        "Heavy Manufacturing": (0.05, -0.2),
        "Scandinavian Design": (0.05, 0.1),
        "Transportation": (0.1, 0),
        "Web & Internet": (0.6, 0.05),
    },
}


def leads(day: date) -> pa.Table:
    """The day's copy of the table: those who signed up in the days before it."""
    return pa.concat_tables(_signed_up(day - timedelta(days=age), day) for age in range(_SIGNUP_DAYS))


def _signed_up(signup: date, day: date) -> pa.Table:
    """One day's new leads, as they stand on `day`. Each acts at some point before its outcome is known."""
    chance, count, age = np.random.default_rng([1, signup.toordinal()]), LEADS // _SIGNUP_DAYS, (day - signup).days
    users = _ids("U", USERS)[chance.integers(0, USERS, count)]
    columns = {"lead_id": np.strings.mod(f"L{signup:%m%d}%04d", np.arange(count)), "user_id": users}
    log_odds = np.full(count, -3.07)
    for name, values in _CATEGORIES.items():
        shares, effects = np.array(list(values.values())).T
        drawn = chance.choice(len(values), count, p=shares)
        columns[name] = np.array(list(values))[drawn]
        log_odds += effects[drawn]
    form, pricing, registered = (chance.random(count) < share for share in (0.8, 0.88, 0.2))
    attended = registered & (chance.random(count) < 0.5)
    log_odds += 0.5 * form + 0.45 * pricing + 0.85 * registered + 3.9 * attended
    converted = chance.random(count) < 1 / (1 + np.exp(-log_odds))
    decided_after = chance.geometric(1 / (_OPEN_SHARE * _SIGNUP_DAYS), count)
    acted_after = np.sort(chance.integers(0, decided_after, (4, count)), axis=0)
    actions = {
        "completed_form": form,
        "visited_pricing": pricing,
        "registered_for_webinar": registered,
        "attended_webinar": attended,
    }
    done = zip(actions.items(), acted_after, strict=True)
    return pa.table(
        {
            **columns,
            "days_since_signup": np.full(count, age),
            **{name: (will & (after <= age)).astype(np.int64) for (name, will), after in done},
            "converted": pa.array(converted.astype(np.int64), mask=age < decided_after),
            "owner": np.array(_TEAMS)[np.arange(count) % len(_TEAMS)],
            "email": np.strings.add(np.strings.lower(columns["lead_id"]), "@example.com"),
            "p_date": [day.isoformat()] * count,
        }
    )


def users() -> pa.Table:
    chance = np.random.default_rng(2)
    fans = chance.lognormal(7, 2.5, USERS).astype(np.int64)
    return pa.table({"user_id": _ids("U", USERS), "gender": chance.choice(["F", "M"], USERS), "fans_count": fans})


def visits(day: date) -> pa.Table:
    """Married users come for less time and earlier in the day, which is what the mined tag learns."""
    chance = np.random.default_rng([3, day.toordinal()])
    who = chance.integers(0, USERS, USERS)
    married = _is_married()[who]
    return pa.table(
        {
            "user_id": _ids("U", USERS)[who],
            "online_time": chance.gamma(3, np.where(married, 6, 14)).astype(np.int64) + 1,
            "start_hour": chance.normal(np.where(married, 17, 21), 3).clip(0, 23).astype(np.int64),
            "p_date": [day.isoformat()] * USERS,
        }
    )


def reports(day: date) -> pa.Table:
    reported = np.random.default_rng([4, day.toordinal()]).choice(_ids("U", USERS), USERS // 200)
    return pa.table({"reported_user_id": reported, "p_date": [day.isoformat()] * len(reported)})


def imports() -> dict[str, pa.Table]:
    """The lists for the demo's imported tags."""
    ids = _ids("U", USERS)
    return {
        "survey_a": pa.table({"user_id": ids[::40]}),
        "said_married": pa.table({"user_id": ids[::5], "value": _is_married()[::5]}),
    }


def _is_married() -> np.ndarray:
    return np.random.default_rng(5).random(USERS) < 0.45


@cache
def _ids(prefix: str, count: int) -> np.ndarray:
    return np.strings.mod(f"{prefix}%06d", np.arange(1, count + 1))
