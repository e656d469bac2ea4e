"""One Spark session for the suite. SEQMINE_TEST_SPARK picks its kind: classic, connect or cluster."""

import contextlib
import os
import signal
import sys
import warnings
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).parent.parent
MODE = os.environ.get("SEQMINE_TEST_SPARK", "classic")
MASTERS = {"classic": "local[2]", "connect": "local[2]", "cluster": "local-cluster[2,1,1024]"}

# A shell makes its background jobs ignore Ctrl-C, which some tests send.
signal.signal(signal.SIGINT, signal.default_int_handler)
os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
os.environ["PYSPARK_PYTHON"] = sys.executable
# Workers unpickle functions of the package and of the tests by name.
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))

settings.register_profile(
    "repeatable", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("repeatable")


def pytest_configure(config):
    config.addinivalue_line("markers", "again_on_spark: the run on Spark of a test for both engines")
    config.addinivalue_line("markers", "spark: uses the shared session; set on every test that does")
    config.addinivalue_line("markers", "classic: needs the driver's JVM, so it is skipped on Spark Connect")
    config.addinivalue_line("markers", "platforms: needs what scripts/test-platforms installs")
    config.addinivalue_line("markers", "own_process: starts its own Spark, whatever the shared session is")
    config.addinivalue_line("markers", "installs: installs the project anew, as the manual says")


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(items):
    for item in items:
        if "spark" in item.fixturenames:
            item.add_marker(pytest.mark.spark)
        if MODE == "connect" and item.get_closest_marker("classic") and item.get_closest_marker("spark"):
            item.add_marker(pytest.mark.skip(reason="Spark Connect has no JVM on the driver"))


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    from pyspark.sql import SparkSession

    home = tmp_path_factory.mktemp("spark")
    os.environ["SPARK_WORKER_DIR"] = str(home / "work")
    builder = SparkSession.builder.config(
        map={
            "spark.log.level": "OFF",
            "spark.sql.shuffle.partitions": "2",
            "spark.sql.warehouse.dir": str(home / "warehouse"),
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            # Tests are short, so the JVM's slow optimising compiler never pays.
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
            "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1",
            "spark.executorEnv.PYTHONPATH": os.environ["PYTHONPATH"],
        }
    )
    builder = builder.remote(MASTERS[MODE]) if MODE == "connect" else builder.master(MASTERS[MODE])
    # The JVM keeps this folder. Connect starts it with the settings, and then warns that they are fixed.
    with contextlib.chdir(home), warnings.catch_warnings(action="ignore"):
        session = builder.getOrCreate()
    yield session
    session.stop()


@pytest.fixture(
    scope="module",
    params=["local", pytest.param("spark", marks=[pytest.mark.spark, pytest.mark.again_on_spark])],
)
def engine(request):
    from tests.engines import Engine

    return Engine(request.getfixturevalue("spark") if request.param == "spark" else None)


@pytest.fixture
def rows_in_a_shard(monkeypatch):
    return lambda rows: monkeypatch.setattr("seqmine_spark.executors.interface.ROWS_IN_A_SHARD", rows)
