"""What spark-submit.sh does. It imports no library: in cluster mode this machine needs none."""

import os
import re
import runpy
import shutil
import signal
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PACKAGES = ("etl", "aggregates", "footfall")
DEFAULT_SETTINGS = Path("conf/footfall.toml")
USAGE = """\
Usage: spark-submit.sh [spark options] JOB [ARGS]

JOB is `run`, `rebuild` or any other footfall command; `clean`; a report's name, such as `pv`;
`everything`, for all reports; or a job file, such as etl/clean.py. `JOB --help` lists its ARGS."""

# All of spark-submit's other options take a value.
SWITCHES = {"--verbose", "-v", "--supervise", "--load-spark-defaults"}
PROPERTY_OF = {
    "--master": "spark.master",
    "--deploy-mode": "spark.submit.deployMode",
    "--py-files": "spark.submit.pyFiles",
    "--files": "spark.files",
    "--archives": "spark.archives",
    "--name": "spark.app.name",
}


class Mistake(Exception):
    """Something for the user to put right."""


@dataclass
class Submission:
    spark_submit: Path
    options: list[str]
    job: Path
    arguments: list[str]
    stated: dict[str, str]
    """The properties that the user and the cluster have set. We add to them, and override none."""
    environment: dict[str, str] = field(default_factory=lambda: dict(os.environ))

    def default(self, key: str, value: str) -> None:
        if key not in self.stated:
            self.options += ["--conf", f"{key}={value}"]

    def ship(self, option: str, url: str) -> None:
        """Of an option that is given twice Spark takes the last, so ours repeats their list."""
        key = PROPERTY_OF[option]
        self.stated[key] = ",".join(filter(None, [self.stated.get(key), url]))
        self.options += [option, self.stated[key]]


def split(words: list[str]) -> tuple[list[tuple[str, ...]], str, list[str]]:
    """Spark's options, each with its value; the job; and the job's arguments."""
    options: list[tuple[str, ...]] = []
    rest = iter(words)
    for word in rest:
        if not word.startswith("-"):
            return options, word, list(rest)
        if word in SWITCHES or "=" in word:
            options.append(tuple(word.split("=", 1)))
        else:
            options.append((word, next(rest, "")))
    raise Mistake(USAGE)


def find_job(name: str) -> tuple[Path, list[str]]:
    """The file to submit, and the arguments that go before the user's."""
    if name.endswith(".py"):
        for file in (Path(name), ROOT / name):
            if file.is_file():
                return file.resolve(), []
        raise Mistake(f"There is no job file {name}.")
    file = ROOT / ("etl" if name == "clean" else "aggregates") / f"{name.replace('-', '_')}.py"
    return (file, []) if file.is_file() else (ROOT / "footfall/__main__.py", [name])


def find_spark_submit() -> Path:
    if home := os.environ.get("SPARK_HOME"):
        found, advice = shutil.which(f"{home}/bin/spark-submit"), f"SPARK_HOME is {home}"
    else:
        found = shutil.which("spark-submit") or shutil.which(ROOT / ".venv/bin/spark-submit")
        advice = f"set SPARK_HOME, or run {ROOT}/scripts/setup.sh"
    if not found:
        raise Mistake(f"There is no spark-submit: {advice}.")
    return Path(found)


def stated_properties(options: list[tuple[str, ...]], spark_submit: Path) -> dict[str, str]:
    """Read as spark-submit will: options over --conf, over files, over the environment."""
    given = {option[0]: option[-1] for option in options}
    folder = os.environ.get("SPARK_CONF_DIR") or spark_submit.resolve().parent.parent / "conf"
    files = [given["--properties-file"]] if "--properties-file" in given else []
    if not files or "--load-spark-defaults" in given:
        files.insert(0, f"{folder}/spark-defaults.conf")

    variables = {"spark.master": "MASTER", "spark.submit.deployMode": "DEPLOY_MODE"}
    stated = {key: os.environ[name] for key, name in variables.items() if os.environ.get(name)}
    for file in files:
        with suppress(OSError):  # Spark says so, if the file matters.
            text = Path(file).read_text(errors="replace")
            stated |= re.findall(r"(?m)^[ \t]*(spark\.[^\s=:]+)[ \t=:]+(.*\S)", text)
    for option in options:
        if option[0] in ("--conf", "-c"):
            key, _, value = option[-1].partition("=")
            stated[key] = value
    return stated | {key: given[name] for name, key in PROPERTY_OF.items() if name in given}


def stay_local(submission: Submission) -> None:
    """As `footfall run` does: on loopback, sized for this machine, without Spark's chatter."""
    tasks, heap = runpy.run_path(str(ROOT / "etl/engine/machine.py"))["spark_capacity"]()
    submission.default("spark.master", f"local[{tasks}]")
    environment = submission.environment
    environment.setdefault("SPARK_DRIVER_MEMORY", f"{heap >> 20}m")
    environment.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, [str(ROOT), os.getenv("PYTHONPATH")]))
    if not os.environ.get("FOOTFALL_DEBUG"):
        quiet = f"-Dlog4j2.configurationFile={(ROOT / 'conf/log4j2.properties').as_uri()}"
        submission.default("spark.driver.defaultJavaOptions", f"-XX:+UseParallelGC {quiet}")


def ship_code(submission: Submission, scratch: Path) -> None:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    with zipfile.ZipFile(scratch / "footfall.zip", "w", strict_timestamps=False) as code:
        for file in sorted(path for package in PACKAGES for path in (ROOT / package).rglob("*")):
            if "__pycache__" not in file.parts:
                code.write(file, file.relative_to(ROOT))
        # For the version in the run's record.
        metadata = f"Metadata-Version: 2.1\nName: footfall\nVersion: {project['version']}\n"
        code.writestr(f"footfall-{project['version']}.dist-info/METADATA", metadata)
    submission.ship("--py-files", (scratch / "footfall.zip").as_uri())


def ship_settings(submission: Submission, scratch: Path) -> None:
    """For a driver on another machine. A driver passes the geo file on to its executors itself."""
    settings = None
    arguments = submission.arguments
    for number, word in enumerate(arguments):
        option = "--config=" if word.startswith("--config=") else ""
        if option or arguments[:number][-1:] == ["--config"]:
            file = Path(word.removeprefix(option))
            settings = read_settings(file)
            submission.ship("--files", file.absolute().as_uri())
            arguments[number] = option + file.name
    if settings is None and DEFAULT_SETTINGS.exists():
        settings = read_settings(DEFAULT_SETTINGS)
        if settings:
            # Unpacked to where the driver looks by itself, because naming it with --config would
            # also reset the rules that it leaves to the warehouse.
            with zipfile.ZipFile(scratch / "conf.zip", "w", strict_timestamps=False) as archive:
                archive.write(DEFAULT_SETTINGS, DEFAULT_SETTINGS.name)
            submission.ship("--archives", f"{(scratch / 'conf.zip').as_uri()}#conf")
    for name in ("geo", "asn"):
        if settings and isinstance(database := settings.get(name), str):
            file = Path(database).expanduser().absolute()
            if not file.is_file():
                raise Mistake(f"The {name} database {file} does not exist.")
            submission.ship("--files", file.as_uri())


def read_settings(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise Mistake(f"The settings file {file} cannot be read: {error}") from error


def choose_pythons(submission: Submission, driver_is_here: bool) -> None:
    archives = submission.stated.get("spark.archives", "").split(",")
    if submission.stated.get("spark.master") == "yarn":
        # Spark adds --archives to this list, and --files to its twin, so ours need not repeat them.
        archives += submission.stated.get("spark.yarn.dist.archives", "").split(",")
    if any(archive.strip().endswith("#environment") for archive in archives):
        submission.default("spark.pyspark.python", "./environment/bin/python")
    if driver_is_here:
        if "spark.pyspark.driver.python" not in submission.stated and not find_spec("polars"):
            raise Mistake(f"{sys.executable} lacks the libraries. Run {ROOT}/scripts/setup.sh.")
        submission.default("spark.pyspark.driver.python", sys.executable)
        submission.environment.setdefault("PYSPARK_PYTHON", sys.executable)
    else:
        submission.environment.pop("PYSPARK_DRIVER_PYTHON", None)  # It is on this machine.


def prepare(words: list[str], scratch: Path) -> Submission:
    options, name, arguments = split(words)
    job, command = find_job(name)
    spark_submit = find_spark_submit()
    stated = stated_properties(options, spark_submit)
    flat = [word for option in options for word in option]
    submission = Submission(spark_submit, flat, job, [*command, *arguments], stated)

    driver_is_here = stated.get("spark.submit.deployMode") != "cluster"
    if re.match(r"local(\[|$)", stated.get("spark.master", "local")):
        stay_local(submission)
    else:
        ship_code(submission, scratch)
    if not driver_is_here:
        ship_settings(submission, scratch)
    choose_pythons(submission, driver_is_here)
    submission.default("spark.app.name", f"footfall {name}")
    return submission


def submit(submission: Submission) -> int:
    spark_submit, environment = submission.spark_submit, submission.environment
    # pip's spark-submit finds its jars by asking a Python, which must be the one beside it.
    if (spark_submit.parent / "python").exists() and "SPARK_HOME" not in environment:
        asking = [spark_submit.parent / "python", spark_submit.parent / "find_spark_home.py"]
        if home := subprocess.run(asking, capture_output=True, text=True).stdout.strip():
            environment["SPARK_HOME"] = home

    line = [str(spark_submit), *submission.options, str(submission.job), *submission.arguments]
    with subprocess.Popen(line, env=environment) as spark:
        # Spark stops in its own time, and the scratch folder goes after it.
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda received, _: spark.send_signal(received))
    return spark.returncode if spark.returncode >= 0 else 128 - spark.returncode


def main() -> int:
    if sys.argv[1:] in (["--help"], ["-h"]):
        print(USAGE)
        return 0
    try:
        with tempfile.TemporaryDirectory(prefix="footfall-submit-") as scratch:
            return submit(prepare(sys.argv[1:], Path(scratch)))
    except Mistake as mistake:
        print(mistake, file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
