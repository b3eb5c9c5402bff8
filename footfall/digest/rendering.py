"""Fills a digest's template. Text from logs stays text in each kind."""

import re
from importlib.resources import files
from typing import Any

from jinja2 import Environment, StrictUndefined
from rich.cells import cell_len

TEMPLATES = {"text": "digest.txt", "markdown": "digest.md", "html": "digest.html"}


def render(worded: dict[str, Any], output: str) -> str:
    environment = Environment(
        autoescape=output == "html", undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"pad": _pad, "code": _code, "plain": _plain}
    template = files(__package__).joinpath(TEMPLATES[output]).read_text(encoding="utf-8")
    return environment.from_string(template).render(worded).rstrip()


def _pad(text: str, width: int) -> str:
    """On the right, or on the left if the width is negative. A Chinese character is two wide."""
    gap = " " * (abs(width) - cell_len(text))
    return text + gap if width > 0 else gap + text


def _code(text: str) -> str:
    """In a Markdown code span nothing is a link, markup or a mention."""
    # Chat services differ on longer fences, and some read <!channel> even inside a span.
    return "`" + text.replace("`", "%60").replace("<", "%3C") + "`"


def _plain(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|#&~]", r"\\\g<0>", text)
