"""Every example in a docstring runs, and prints what it says."""

import doctest
from importlib import import_module
from pathlib import Path

import matplotlib
import pytest
from matplotlib import pyplot

import bayesmdn as bm

PACKAGE = Path(bm.__file__).parent
FLAGS = doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS


def examples():
    """Only modules with an example are imported, since some of the others are slow to load."""
    for path in sorted(PACKAGE.rglob("*.py")):
        if ">>> " in path.read_text("utf-8"):
            name = ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
            module = import_module(name.removesuffix(".__init__"))
            # With no globals, an example must import all that it uses.
            yield from (t for t in doctest.DocTestFinder().find(module, globs={}) if t.examples)


@pytest.mark.filterwarnings("ignore::bayesmdn.ConvergenceWarning")  # the examples' chains are short
@pytest.mark.parametrize("example", list(examples()), ids=lambda example: example.name)
def test_example(example, tmp_path, monkeypatch):
    matplotlib.use("Agg")
    monkeypatch.chdir(tmp_path)
    report = []
    result = doctest.DocTestRunner(verbose=False, optionflags=FLAGS).run(example, out=report.append)
    pyplot.close("all")
    assert not result.failed, "".join(report)
