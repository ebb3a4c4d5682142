"""What `train_on: spark` needs in order to run with two executor processes on this machine."""

import json
import os
import sys
from pathlib import Path

import pyspark

SETTINGS = {
    "spark.ui.enabled": "false",
    "spark.driver.host": "127.0.0.1",
    "spark.executor.memory": "1500m",
    "spark.pyspark.python": sys.executable,
}


def variables(folder):
    """Its master and workers keep their files under SPARK_HOME, so that is a folder of links."""
    folder.mkdir()
    for name in ("bin", "jars", "python"):
        (folder / name).symlink_to(Path(pyspark.__file__).parent / name)
    (folder / "RELEASE").touch()
    return {
        "AIRFLOW_CONN_SPARK_DEFAULT": json.dumps({"conn_type": "spark", "host": "local-cluster[2,1,1500]"}),
        "PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "SPARK_HOME": str(folder),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_HOSTNAME": "127.0.0.1",
        "SPARK_SCALA_VERSION": "2.13",
    }
