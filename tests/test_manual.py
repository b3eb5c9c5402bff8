"""The manual's first page and how-to pages work as written, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
WALKS = [ROOT / "docs/start.md", *sorted(ROOT.glob("docs/how-to/*.md"))]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]


@pytest.mark.parametrize("page", WALKS, ids=lambda page: page.stem)
def test_a_pages_commands_run(page, footfall, demo_logs, demo_warehouse, tmp_path, monkeypatch):
    (logs := tmp_path / "nginx").mkdir()
    shutil.copy(demo_logs / "access-2026-06-28.log", logs / "access.log")
    (tmp_path / "conf").mkdir()
    monkeypatch.chdir(tmp_path)
    text = page.read_text().replace("/var/log/nginx", str(logs))
    for language, block in re.findall(r"```(sh|toml)\n(.*?)```", text, re.DOTALL):
        if language == "toml":
            (tmp_path / "conf/footfall.toml").write_text(block)
            continue
        for _, command, *arguments in map(shlex.split, block.splitlines()):
            printed = footfall(command, *arguments).stdout
            is_question = command in ("show", "sql", "digest")
            assert not is_question or len(printed.splitlines()) > 1, arguments


def anchors(page):
    titles = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_every_link_leads_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, path, anchor))
    assert broken == []
