"""Every example in the README and the manual runs, and every link and table is there."""

import re
import shlex
from pathlib import Path

import matplotlib
import pytest

import bayesmdn as bm
from bayesmdn.cli import main
from bayesmdn.descriptions import from_toml

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SHORT_CHAINS = ["--draws", "10", "--tune", "10", "--chains", "2", "--jobs", "1"]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [p for p in PAGES if blocks(p, language)], ids=lambda p: p.name
    )


@pages_with("python")
def test_python_examples_run(page, tmp_path, monkeypatch):
    matplotlib.use("Agg")
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), namespace)
    assert namespace["bm"] is bm


@pages_with("toml")
def test_model_files_are_read(page):
    for block in blocks(page, "toml"):
        assert isinstance(from_toml(block)[0], bm.MDN)


def test_commands_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = bm.datasets.wind_jfk()
    X[["u", "v"]].assign(direction=y).iloc[:50].to_csv("wind.csv", index=False)
    lines = [line for page in PAGES for block in blocks(page, "sh") for line in block.splitlines()]
    commands = [
        shlex.split(line, comments=True)[1:] for line in lines if line.startswith("bayesmdn ")
    ]
    assert commands
    for command in commands:
        with pytest.raises(SystemExit) as stop:
            main(command + SHORT_CHAINS if command[0] == "compare" else command)
        assert not stop.value.code, command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve_and_no_table_is_empty(page):
    text = page.read_text("utf-8")
    for target in re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", text):
        assert (page.parent / target).exists(), target
    assert not re.findall(r"<!-- ([\w-]+) -->\s*<!-- /", text)


def test_the_reference_names_everything_public():
    text = (ROOT / "docs" / "api.md").read_text("utf-8")
    assert [name for name in bm.__all__ if not re.search(rf"\b{name}\b", text)] == []
