"""The Spark that a peer in PySpark runs on."""

import os
import sys

from pyspark.sql import SparkSession

from leadhive.java import ENGINE_OPTIONS


def arrow_session() -> SparkSession:
    """A Spark of its own with the server's settings, since SQL cannot call mapInArrow."""
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = {
        "spark.driver.memory": "3g",
        "spark.driver.extraJavaOptions": " ".join(ENGINE_OPTIONS),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    return SparkSession.builder.master("local[*]").config(map=settings).getOrCreate()
