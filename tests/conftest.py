import os
from pathlib import Path

import pytest
from hypothesis import settings
from typer.testing import CliRunner

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

STARTERS = {"spark", "released", "browser", "server"}
"""The fixtures that start a JVM, a browser or a server."""


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI has everything that a test can need, so there a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
    return report


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """On several workers a file's tests stay together, as they share fixtures, and the slow go first."""
    for item in items:
        if item.path.parent.name == "cluster" or STARTERS.intersection(item.fixturenames):
            item.add_marker("heavy")
        if not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(item.path.stem))
    items.sort(key=lambda item: item.path.parent.name != "cluster")


@pytest.fixture(scope="session")
def shared():
    """The folder of public sample logs, which are not part of this repository."""
    folder = os.environ.get("FOOTFALL_SHARED")
    if not folder:
        pytest.skip("FOOTFALL_SHARED does not name the folder of public sample logs")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def spark():
    """The one Spark that all tests in this process share, set up as the product sets its own."""
    from etl.engine import spark_session

    # In runs this short, the optimising compiler only takes processor time.
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=240m")
        session = spark_session.private_session(spark_session.process_session())
    spark_session.tune(session, rows=1)
    return session


@pytest.fixture(params=["embedded", pytest.param("spark", marks=pytest.mark.heavy)])
def engine(request):
    """Each engine's name."""
    if request.param == "spark":
        request.getfixturevalue("spark")
    return request.param


@pytest.fixture(scope="session")
def footfall():
    """Runs the command line in this process."""
    from etl.command import describe
    from footfall.cli import app

    def invoke(*arguments, status=0):
        result = CliRunner().invoke(app, [str(argument) for argument in arguments])
        error = result.exception
        result.message = describe(error) if error else None
        if error and not isinstance(error, SystemExit) and result.message is None:
            raise error
        result.said = result.stderr + (result.message or "")
        assert getattr(error, "exit_status", result.exit_code) == status, result.said
        return result

    return invoke


@pytest.fixture(scope="session")
def demo_logs(tmp_path_factory):
    return tmp_path_factory.mktemp("demo") / "logs"


@pytest.fixture(scope="session")
def demo_warehouse(footfall, demo_logs):
    """Built by the real pipeline. Tests must not change it."""
    warehouse = demo_logs.with_name("warehouse")
    footfall("demo", "--warehouse", warehouse, "--logs", demo_logs)
    return warehouse


@pytest.fixture
def site(tmp_path, footfall):
    from tests.nights import Site

    return Site(tmp_path, footfall)


@pytest.fixture(scope="session")
def blog_log(shared):
    """Two days of a real blog, fens.me."""
    return shared / "logs/fensme/access.log"


@pytest.fixture(scope="session")
def blog_warehouse(footfall, blog_log, tmp_path_factory):
    """Built with no settings. Tests must not change it."""
    warehouse = tmp_path_factory.mktemp("blog") / "ware [house] 仓库"
    footfall("run", blog_log, "--warehouse", warehouse)
    return warehouse
