"""All that the API reference shows is documented, and it shows all that is public."""

import inspect
import re
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name

import pytest

import bayesmdn as bm

ROOT = Path(__file__).parent.parent
DIRECTIVES = re.findall(r"^::: (\S+)\n(    .*)?", (ROOT / "docs/api.md").read_text("utf-8"), re.M)
INTERNAL = "|".join(re.findall(r'- "!(.*)"', (ROOT / "mkdocs.yml").read_text("utf-8")))


def members(cls):
    """The methods and properties that the library gives a class, inherited ones included."""
    for name in dir(cls):
        member = inspect.getattr_static(cls, name)
        function = member.fget if isinstance(member, property) else member
        function = member.func if isinstance(member, cached_property) else function
        is_ours = str(getattr(function, "__module__", "")).startswith("bayesmdn")
        if is_ours and inspect.isroutine(function) and not re.search(INTERNAL, name):
            yield name, getattr(cls, name) if function is member else member


def shown():
    """Each name in the reference, its object, and whether it needs an example."""
    for path, options in DIRECTIVES:
        found = resolve_name(path)
        names = found.__all__ if inspect.ismodule(found) else ()
        for name, each in [(f"{path}.{n}", getattr(found, n)) for n in names] or [(path, found)]:
            yield name, each, True
            if inspect.isclass(each) and '"!."' not in options:
                yield from ((f"{name}.{own}", member, False) for own, member in members(each))


def entries(doc, section):
    """The names that a section explains."""
    body = re.search(rf"^{section}:\n((?:    .*\n?|\n)*)", doc, re.M)
    return set(re.findall(r"^    \**(\w+)(?: \(.*?\))?: \S", body[1], re.M)) if body else set()


def gaps(thing, needs_example):
    """What the docstring lacks. An inherited one does not count, as the site would not show it."""
    doc = inspect.cleandoc(thing.__doc__ or "")
    if not doc:
        return ["a docstring"]
    found = ["an example"] if needs_example and "\nExample:\n    >>> " not in doc else []
    if inspect.isfunction(thing) or inspect.ismethod(thing):
        signature = inspect.signature(thing)
        arguments = set(signature.parameters) - {"self"}
        if signature.return_annotation is not None and "\nReturns:\n    " not in doc:
            found.append("Returns")
    elif inspect.isclass(thing) and not (issubclass(thing, Warning) or is_result(doc)):
        arguments = set(inspect.signature(thing).parameters)
    else:
        return found
    explained = entries(doc, "Args")
    found += [f"Args: {name}" for name in sorted(arguments - explained)]
    return found + [f"an argument called {name}" for name in sorted(explained - arguments)]


def is_result(doc):
    """A class that users receive and never construct has attributes in place of arguments."""
    return entries(doc, "Attributes") and not entries(doc, "Args")


@pytest.mark.parametrize(("thing", "needs_example"), [pytest.param(*s, id=n) for n, *s in shown()])
def test_docstring_is_complete(thing, needs_example):
    assert gaps(thing, needs_example) == []


def test_an_incomplete_docstring_is_noticed():
    def scale(values, factor, **options) -> float:
        """Scale.

        Args:
            values: Numbers.
            old: Gone.
        """

    lacking = ["an example", "Returns", "Args: factor", "Args: options", "an argument called old"]
    assert gaps(scale, True) == lacking
    assert gaps(lambda: None, False) == ["a docstring"]


def test_the_reference_shows_everything_public():
    paths = {path for path, _ in DIRECTIVES}
    assert {f"bayesmdn.{name}" for name in (*bm.__all__, "plots")} <= paths
    assert {"bayesmdn.Problem.fingerprint", "bayesmdn.MDN.bind"} <= {name for name, *_ in shown()}
