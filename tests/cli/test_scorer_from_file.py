import pandas as pd
import pytest

from leadhive.cli.scorer_from_file import infer
from leadhive.files import read_table


def inferred(tmp_path, columns, label="won", positive=None):
    pd.DataFrame(columns).to_csv(tmp_path / "leads.csv", index=False)
    with read_table(tmp_path / "leads.csv") as table:
        return infer(table, table.to_arrow(), label=label, positive=positive, id_column=None, exclude=())


def test_ids_constants_dates_and_free_text_are_left_out(tmp_path):
    rows = range(100)
    found = inferred(
        tmp_path,
        {
            "Lead ID": [f"{row:04}" for row in rows],
            "Lead Number": [7000 + 13 * row for row in rows],
            "Revenue": [1000 * row**2 for row in rows],
            "Société": ["a", "b"] * 50,
            "label": [1.5, 2.5] * 50,
            "campaign_id": [10, 20] * 50,
            "Job Title": [f"Manager {row}" for row in rows],
            "Country": "NO",
            "Created": ["2022-06-01", "2022-06-02"] * 50,
            "won": [1, 0] * 50,
        },
    )
    assert found.id == "lead_id"
    assert found.features == {
        "revenue": "number",
        "societe": "category",
        "label_value": {"of": "label", "type": "number"},
        "campaign_id": "category",
        "is_manager": {"of": "job_title", "contains_any": ["manager", "director", "supervisor"]},
    }
    assert found.left_out == {
        "Lead Number": "holds ids",
        "Job Title": "holds free text or ids",
        "Country": "is constant",
        "Created": "holds dates",
    }


@pytest.mark.parametrize(
    ("values", "positive", "label"),
    [
        (["1", "0", ""], None, "won"),
        (["TRUE", "false", ""], None, "won"),
        (["Yes", "NO", "n/a"], None, {"of": "won", "won": ["yes"], "lost": ["no"]}),
        (["TRUE", "false", ""], "no", {"of": "won", "won": ["false"], "lost": ["true"]}),
        (["Customer", "junk", "cold"], "customer", {"of": "won", "won": ["customer"], "lost": ["cold", "junk"]}),
    ],
)
def test_labels_are_understood(tmp_path, values, positive, label):
    assert inferred(tmp_path, {"x": [1, 2, 3], "won": values}, positive=positive).label == label
