"""MkDocs hooks: the README as the front page, and a navigation from patterns."""

import re
from fnmatch import fnmatch
from pathlib import Path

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
