"""Run pages of the manual, and rewrite their stated outputs and their pictures.

A `text` block that directly follows a `python` block states what that block prints. Where the
numbers depend on a fit's random start, a line `<!-- within 0.02 -->` below it says by how much.
A picture that a page's code saves is copied to docs/images/.
"""

import argparse
import contextlib
import io
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import matplotlib
from PIL import Image

from comparisons.tools import DOCS

EXAMPLE = re.compile(
    r"^```python\n(?P<code>.*?)^```\n"
    r"(?:\n```text\n(?P<output>.*?)^```\n(?:<!-- within (?P<within>[\d.]+) -->)?)?",
    re.DOTALL | re.MULTILINE,
)
DECIMAL = re.compile(r"-?\d+\.(\d*)")


def run_examples(text: str, name: str) -> Iterator[tuple[re.Match[str], str]]:
    """Each example of a page with what it printed. They share one namespace."""
    matplotlib.use("Agg")
    namespace: dict[str, Any] = {}
    for example in EXAMPLE.finditer(text):
        lines_above = "\n" * text.count("\n", 0, example.start("code"))  # for tracebacks
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(compile(lines_above + example["code"], name, "exec"), namespace)
        yield example, printed.getvalue()


def agrees(stated: str, printed: str, within: float = 0.0) -> bool:
    """Whether they are equal, but for spacing, and in a decimal for `within` or its last place.

    Another processor rounds differently, which can move a fit as another seed would.
    """
    if DECIMAL.sub(" # ", stated).split() != DECIMAL.sub(" # ", printed).split():
        return False
    for ours, theirs in zip(DECIMAL.finditer(stated), DECIMAL.finditer(printed), strict=True):
        last_place = 10.0 ** -max(len(ours[1]), len(theirs[1]))
        if abs(float(ours[0]) - float(theirs[0])) > 1.001 * max(last_place, within):
            return False
    return True


def refresh(page: Path) -> None:
    text = page.read_text("utf-8")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        results = list(run_examples(text, str(page)))
        for picture in Path(folder).glob("*.png"):  # a palette makes the file a third of the size
            palette = Image.open(picture).convert("RGB").quantize(256, Image.Quantize.FASTOCTREE)
            palette.save(DOCS / "images" / picture.name, optimize=True)
    for example, printed in reversed(results):
        if example["output"] is not None:
            start, end = example.span("output")
            text = text[:start] + re.sub(r" +\n", "\n", printed) + text[end:]
    page.write_text(text, "utf-8")


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("pages", nargs="*", type=Path, help="by default the worked examples")
    for page in arguments.parse_args().pages or sorted((DOCS / "examples").glob("*.md")):
        refresh(page.resolve())


if __name__ == "__main__":
    main()
