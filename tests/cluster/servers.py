"""The servers of `make test-cluster` that can stand in for an embedded engine, by name."""

from functools import partial

import pytest

from leadhive.local import spark
from leadhive.local.engine import Engine
from tests.cluster import downloads
from tests.cluster.yarn import GUARDS, Cluster

# For the tests of SQL. This Hive has strict queries only, so its tables are managed, as on EMR and Dataproc.
OLDER = ("spark3", "hive3")
GUARDED = ("guarded3", "guarded4")
_HIVE_VERSIONS = {"hive3": "3.1.3", "guarded3": "3.1.3", "guarded4": "4.0.1"}


def named(name, home):
    if name in _HIVE_VERSIONS:
        return Cluster(_HIVE_VERSIONS[name], home / name, GUARDS if name in GUARDED else {})
    engine = Engine("spark", home / name)
    engine.launch = partial(spark.launch, spark_home=downloads.spark_3())
    return engine


def param(name):
    fetch = [downloads.spark_3]
    if version := _HIVE_VERSIONS.get(name):
        fetch = [partial(each, version) for each in (downloads.hadoop_jars, downloads.hive_jars)]
        fetch += [downloads.java_8, downloads.embedded_hive_jars]
    return pytest.param(name, marks=pytest.mark.cluster(fetch=[*fetch, downloads.udf_jars]))
