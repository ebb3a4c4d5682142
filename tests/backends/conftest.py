import pytest

from leadhive.backends import margins
from leadhive.warehouse.storage import at
from tests.compiler.kinds import by_id
from tests.support import needs


@pytest.fixture(scope="session")
def storage(tmp_path_factory):
    return at(tmp_path_factory.mktemp("scoring").as_uri())


@pytest.fixture(params=["sql", "udf", "transform"])
def backend(request):
    if request.param == "udf":
        needs.program("javac")
    return request.param


@pytest.fixture
def score(warehouse, storage, backend):
    """`score(model, table)` writes the margins, as a DAG does, and gives them in the order of the ids."""

    def written(model, table):
        query = margins(warehouse, model, table, keep=["id"], backend=backend, storage=storage)
        return by_id(warehouse, f"SELECT * FROM {warehouse.scratch(query)}")

    return written
