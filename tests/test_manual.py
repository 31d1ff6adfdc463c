"""The examples of the README and the manual print what they state, and every link is there."""

import re
import shlex
from pathlib import Path

import pytest

import bayesmdn as bm
from bayesmdn.cli import main
from bayesmdn.descriptions import from_toml
from comparisons.manual import agrees, run_examples

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
SHORT_CHAINS = ["--draws", "10", "--tune", "10", "--chains", "2", "--jobs", "1"]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [p for p in PAGES if blocks(p, language)], ids=lambda p: p.name
    )


def check_examples(text, name):
    for example, printed in run_examples(text, name):
        code, stated, within = example["code"], example["output"], float(example["within"] or 0)
        assert stated is None or agrees(stated, printed, within), f"{code}printed\n{printed}"


@pages_with("python")
def test_python_examples_print_what_is_stated(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = page.read_text("utf-8")
    check_examples(text, str(page))
    for picture in tmp_path.glob("*.png"):
        assert f"images/{picture.name})" in text


@pytest.mark.parametrize(
    "wrong",
    ["marginal 3 0.25", "adequate 4 0.25", "adequate 3 0.27", "adequate 3 -0.25", "adequate 3", ""],
)
def test_a_wrong_stated_output_fails(wrong):
    page = "```python\nprint('adequate', 3, 1 / 4)\n```\n\n```text\n{}\n```\n"
    check_examples(page.format("adequate  3  0.26"), "near enough")
    with pytest.raises(AssertionError, match="printed"):
        check_examples(page.format(wrong), "wrong")


def test_a_page_may_widen_the_tolerance():
    page = "```python\nprint(0.25)\n```\n\n```text\n{}\n```\n<!-- within 0.03 -->\n"
    check_examples(page.format(0.28), "near enough")
    with pytest.raises(AssertionError, match="printed"):
        check_examples(page.format(0.29), "wrong")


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


def test_the_architecture_names_real_files():
    paths = re.findall(r"`([\w/]+(?:\.py|/))`", (ROOT / "docs/architecture.md").read_text("utf-8"))
    assert paths
    assert [p for p in paths if not ((ROOT / p).exists() or (ROOT / "bayesmdn" / p).exists())] == []


@pages_with("python")
def test_no_output_is_stated_in_a_comment(page):
    """Nothing would check it."""
    assert not re.findall(r"^ *print\(.*\)  # .*", "".join(blocks(page, "python")), re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve_and_no_table_is_empty(page):
    text = page.read_text("utf-8")
    for file, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", text):
        target = page.parent / file if file else page
        assert target.exists(), file
        # The reference's headings are made when the site is built.
        assert not anchor or target.name == "api.md" or anchor in anchors(target), anchor
    assert not re.findall(r"<!-- ([\w-]+) -->\s*<!-- /", text)
