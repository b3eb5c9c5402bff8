"""Installs what `pinned.toml` names into `.servers`, and checks each download's checksum.

python -m scripts.servers.install [NAME...]
"""

import fcntl
import hashlib
import json
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Sequence
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[2] / ".servers"
PINNED: dict[str, dict[str, dict[str, str]]] = tomllib.loads(
    Path(__file__).with_name("pinned.toml").read_text()
)
COPY_JARS = """
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>footfall</groupId><artifactId>servers</artifactId><version>0</version>
  <build><plugins><plugin>
    <artifactId>maven-dependency-plugin</artifactId><version>2.8</version>
    <configuration><artifactItems>{}</artifactItems></configuration>
  </plugin></plugins></build>
</project>
"""
JAR = (
    "<artifactItem><groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version>"
    "</artifactItem>"
)


class Trouble(Exception):
    """Something for the user to put right."""


def installed(name: str) -> Path | None:
    """Its folder, if that holds what is pinned now."""
    receipt = FOLDER / name / "installed.json"
    is_current = receipt.exists() and json.loads(receipt.read_text()) == PINNED[name]
    return receipt.parent if is_current else None


def install(name: str) -> Path:
    folder = FOLDER / name
    FOLDER.mkdir(exist_ok=True)
    with (FOLDER / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not installed(name):
            print(f"Installing {name} into {folder}", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            for source, pins in PINNED[name].items():
                found = SOURCES[source](list(pins), folder)
                for pin, checksum in zip(pins, found, strict=True):
                    if checksum != pins[pin]:
                        raise Trouble(f"{pin} has the SHA-256 {checksum}, not the pinned one.")
            (folder / "installed.json").write_text(json.dumps(PINNED[name]))
    return folder


def _from_maven(pins: Sequence[str], folder: Path) -> list[str]:
    """Each is `group:artifact:version`. Returns their checksums."""
    parts = [pin.split(":") for pin in pins]
    with tempfile.NamedTemporaryFile("w", suffix=".xml") as project:
        project.write(COPY_JARS.format("".join(JAR.format(*each) for each in parts)))
        project.flush()
        options = ["--batch-mode", "--quiet", f"-DoutputDirectory={folder}"]
        _run("mvn", *options, "--file", project.name, "dependency:copy")
    jars = [folder / f"{artifact}-{version}.jar" for _, artifact, version in parts]
    return [hashlib.sha256(jar.read_bytes()).hexdigest() for jar in jars]


def _from_conda_forge(pins: Sequence[str], folder: Path, *options: str) -> list[str]:
    """Each is `name=version=build`. micromamba checks a package against the sum that it records."""
    channel = ["--override-channels", "--channel", "conda-forge"]
    _run("micromamba", "create", "--yes", "--prefix", str(folder), *channel, *options, *pins)
    records = [folder / "conda-meta" / f"{pin.replace('=', '-')}.json" for pin in pins]
    return [json.loads(record.read_text())["sha256"] for record in records]


SOURCES = {
    "conda-forge": _from_conda_forge,
    "conda-forge-alone": lambda pins, folder: _from_conda_forge(pins, folder, "--no-deps"),
    "maven": _from_maven,
}


def _run(*command: str) -> None:
    if not shutil.which(command[0]):
        raise Trouble(f"Install {command[0]}, which downloads the servers.")
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise Trouble(f"{command[0]} failed:\n{(done.stdout + done.stderr)[-2000:]}")


if __name__ == "__main__":
    try:
        for each in sys.argv[1:] or PINNED:
            install(each)
    except Trouble as trouble:
        sys.exit(str(trouble))
