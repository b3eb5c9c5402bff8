"""The settings file, with the command line's options laid over it."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, NonNegativeInt, PrivateAttr, ValidationError

from etl.errors import UsageError
from etl.formats.declaration import Format, Reading, ReadingOptions
from etl.rules import OwnReport, Rules
from etl.storage.locations import locate
from etl.values import OneOrMore, Section, Words

DEFAULT_FILE = Path("conf/footfall.toml")
FORMAT_KEYS = {"format", "log_format"}


class Input(Reading):
    path: str


class RejectLimit(Section):
    """A file is refused when its unreadable lines are over both figures."""

    share: Annotated[float, Field(ge=0, le=1)] = 0.05
    lines: NonNegativeInt = 10

    def is_passed(self, rejects: int, lines: int) -> bool:
        return rejects > self.lines and rejects > self.share * lines


def _as_table(value: Any) -> Any:
    return {"path": value} if isinstance(value, str) else value


def _lower_case(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


class Privacy(Section):
    addresses: Annotated[Literal["full", "masked"] | None, BeforeValidator(_lower_case)] = None
    keep_days: Annotated[int, Field(ge=1, strict=True)] | None = None


class Settings(Rules, ReadingOptions):
    inputs: Annotated[tuple[Annotated[Input, BeforeValidator(_as_table)], ...], OneOrMore] = ()
    exclude: Words = ()
    warehouse: str = "warehouse"
    database: str | None = Field(default=None, repr=False)
    formats: dict[str, Format] = {}
    rejects: RejectLimit = RejectLimit()
    engine: Annotated[Literal["embedded", "spark"] | None, BeforeValidator(_lower_case)] = None
    overlap: Annotated[Literal["refuse", "copy", "separate"], BeforeValidator(_lower_case)] = (
        "refuse"
    )
    privacy: Privacy = Privacy()
    reports: dict[str, OwnReport] = {}
    funnels: dict[str, Words] = {}

    _states_all_rules: bool = PrivateAttr(default=False)
    _options: dict[str, str] = PrivateAttr(default_factory=dict)

    def rules(self, stored: Rules) -> Rules:
        """The rules for a run on a warehouse that has `stored`.

        A settings file states them all, and with none the stored ones hold. `timezone` is often
        given as an option, so it holds until another is stated.
        """
        base = Rules(timezone=stored.timezone) if self._states_all_rules else stored
        stated = self.model_fields_set & Rules.model_fields.keys()
        return base.model_copy(update={name: getattr(self, name) for name in stated})

    def own_reports(self, stored: dict[str, OwnReport]) -> dict[str, OwnReport]:
        """As with rules, the stored ones hold until a settings file states its own."""
        is_stated = self._states_all_rules or "reports" in self.model_fields_set
        return self.reports if is_stated else stored

    def readings(self, locations: list[str]) -> list[tuple[str, Reading]]:
        """Each input, from the command line or else the file, and how to read it."""
        inputs = [self._input(location) for location in locations] or list(self.inputs)
        if not inputs:
            raise UsageError("Name a log file or folder, or set `inputs` in the settings file.")
        return [(each.path, self._reading(each)) for each in inputs]

    def _input(self, location: str) -> Input:
        """A file inside one of the settings' inputs is read as that input is."""
        for each in self.inputs:
            if f"{locate(location)}/".startswith(f"{locate(each.path)}/"):
                return each.model_copy(update={"path": location})
        return Input(path=location)

    def _reading(self, each: Input) -> Reading:
        """An option beats the input's own settings, which beat those for all inputs."""
        values = self.model_dump(include=set(ReadingOptions.model_fields), exclude_unset=True)
        for layer in (each.model_dump(exclude={"path"}, exclude_unset=True), self._options):
            if layer.keys() & FORMAT_KEYS:
                values |= dict.fromkeys(FORMAT_KEYS)
            values |= layer
        return Reading(**values)


def load_settings(file: Path | None = None, **options: str | None) -> Settings:
    given = {name: value for name, value in options.items() if value is not None}
    if given.keys() >= FORMAT_KEYS:
        raise UsageError("Give either --format or --log-format, not both.")
    path = file or (DEFAULT_FILE if os.path.exists(DEFAULT_FILE) else None)
    values = _read(path) if path else {}
    if given.keys() & FORMAT_KEYS:
        values = {name: value for name, value in values.items() if name not in FORMAT_KEYS}
    try:
        settings = Settings.model_validate(values | given)
    except ValidationError as error:
        faults = dict.fromkeys(_explain(each, path, given) for each in error.errors()[:5])
        raise UsageError("\n".join(faults)) from None
    settings._states_all_rules = bool(file or values.keys() & Rules.model_fields.keys())
    settings._options = {name: given[name] for name in given.keys() & ReadingOptions.model_fields}
    return settings


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UsageError(f"The settings file {path} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise UsageError(f"The settings file {path} is not UTF-8. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        hint = " Put text with backslashes in single quotes." if "\\" in str(error) else ""
        raise UsageError(f"The settings file {path} is not valid TOML: {error}.{hint}") from error


def _explain(error: Any, path: Path | None, options: dict[str, str]) -> str:
    """Never with the value that was given, which may be a password."""
    key = ".".join(str(part) for part in error["loc"] if "[" not in str(part))
    place = f"--{key.replace('_', '-')}" if key in options else f"{path}: {key}".rstrip(": ")
    return f"{place}: {error['msg'].removeprefix('Value error, ')}"
