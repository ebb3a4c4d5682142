import io
import pickle
import zipfile

import lightgbm
import pytest
import skops.io
from sklearn import ensemble, linear_model, tree

from leadhive.compiler import read_model, to_sql
from leadhive.errors import LeadhiveError
from tests.compiler.libraries import AMOUNT, KINDS, NUMBERS, TEXTS, WON, file_of


class Stranger:
    pass


def lightgbm_with(rows=NUMBERS, **params):
    return lightgbm.LGBMRegressor(n_estimators=2, verbose=-1, **params).fit(rows, AMOUNT)


def with_a_loop():
    fitted = tree.DecisionTreeClassifier(max_depth=2).fit(NUMBERS, WON)
    fitted.tree_.children_left[1] = 0
    return fitted


def swollen():
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("schema.json", bytes(2**28 + 1))
    return file.getvalue()


@pytest.mark.parametrize("kind", ["lightgbm", "histograms", "random forest"])
def test_a_fitted_object_compiles_as_its_file_does(kind):
    fitted, _ = KINDS[kind]()
    assert to_sql(read_model(fitted), "leads", "id") == to_sql(read_model(file_of(fitted)), "leads", "id")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: pickle.dumps(tree.DecisionTreeClassifier()), "is a pickle.*skops.io.dump"),
        (lambda: skops.io.dumps(Stranger()), "holds .*Stranger, which is no part of a tree model"),
        (swollen, "Unpacked, the file is larger"),
        (lambda: linear_model.Ridge().fit(NUMBERS, WON), "A Ridge is not supported"),
        (ensemble.RandomForestClassifier, "has not been fitted"),
        (with_a_loop, "its nodes do not form a tree"),
        (lambda: lightgbm_with(linear_tree=True), "linear trees are not supported"),
        (lambda: lightgbm_with(reg_sqrt=True), "objective regression sqrt is not supported"),
        (
            lambda: lightgbm_with(TEXTS.assign(kind=TEXTS["kind"].cat.as_ordered())),
            "which feature each list of categories",
        ),
    ],
)
def test_what_cannot_be_compiled_exactly_is_refused_by_name(make, message):
    with pytest.raises(LeadhiveError, match=message):
        read_model(make())
