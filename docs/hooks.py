"""What mkdocs.yml cannot say: the front page, a navigation from patterns, examples as code."""

import re
from fnmatch import fnmatch
from pathlib import Path

from griffe import Extension
from mkdocs.structure.files import File

ROOT = Path(__file__).parent.parent
BESIDE_THE_MANUAL = {"README.md": "index.md", "CHANGELOG.md": "changelog.md"}


def on_files(files, config):
    for name, page in BESIDE_THE_MANUAL.items():
        if (ROOT / name).exists():
            text = (ROOT / name).read_text("utf-8").replace("](docs/", "](")
            files.append(File.generated(config, page, content=text))
    left = sorted(file.src_uri for file in files.documentation_pages())
    for section in config.nav:
        (patterns,) = section.values()
        pages = [page for pattern in patterns for page in left if fnmatch(page, pattern)]
        patterns[:] = dict.fromkeys(pages)
        left = [page for page in left if page not in pages]
    return files


def on_page_markdown(markdown, page, **_):
    """Links to the README and the changelog, which are one folder further in on the site."""
    for name, moved in BESIDE_THE_MANUAL.items():
        markdown = re.sub(rf"\]\((?:\.\./)?((?:\.\./)*){name}", rf"](\1{moved}", markdown)
    return markdown


class Docstrings(Extension):
    def on_instance(self, *, obj, **_):
        """Griffe reads `>>>` as code only under "Examples:", and would show "Example:" as prose."""
        if obj.docstring:
            obj.docstring.value = re.sub(r"(?m)^Example:$", "Examples:", obj.docstring.value)

    def on_class(self, *, cls, **_):
        """Users receive results and never construct them, so their constructors are not shown."""
        if cls.docstring and "\nArgs:\n" not in cls.docstring.value:
            cls.members.pop("__init__", None)
