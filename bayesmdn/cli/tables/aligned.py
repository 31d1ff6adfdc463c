"""Lines whose cells are set apart by spaces, rewritten with one separator between cells."""

import io
import re
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

SEPARATOR = "\x1f"

Rewrite = Callable[[str], str]

_REMARK = re.compile(r"(?<=\d)\s+# +[^\W\d].*")
_CELL = re.compile(r'"(?:[^"]|"")*"(?!\S)|\S+')
_STAMP_OR_CELL = re.compile(rf"\d+[-/.]\w+[-/.]\d+ +\d+:\S+(?: [AP]M)?|{_CELL.pattern}")
_SPACES = bytes.maketrans(b" \t", 2 * SEPARATOR.encode())
_WIDEST = 4000  # characters of a line that is cut by position


def at_spaces(line: str, cell: re.Pattern[str] = _CELL) -> str:
    if line.startswith("|"):  # the header of an IPAC table
        line = "#" + line.replace("|", " ")
    elif "#" in line and '"' not in line:
        line = _REMARK.sub("", line)
    cells = line.split() if cell is _CELL and '"' not in line else cell.findall(line)
    return SEPARATOR.join(cells) + "\n"


def rewritten(text: str, rewrite: Rewrite) -> str:
    """Whole lines. Plain ones are all done at once."""
    if rewrite is not at_spaces or not text.isascii() or any(mark in text for mark in '"#|'):
        return "".join(map(rewrite, io.StringIO(text)))
    codes = np.frombuffer(text.encode().translate(_SPACES), np.uint8)
    blank, ends = codes == ord(SEPARATOR), codes == ord("\n")
    # Of each run the last stays, unless it ends its line; and then none that starts a line.
    codes = codes[~(blank & np.append((blank | ends)[1:], True))]
    return codes.tobytes().decode().replace(f"\n{SEPARATOR}", "\n").lstrip(SEPARATOR) or "\n"


def with_spaces_in_cells(head: list[str]) -> Iterator[Rewrite]:
    """Ways to read these first lines if not every run of spaces parts two cells."""
    yield partial(at_spaces, cell=_STAMP_OR_CELL)
    lines = [line.rstrip() for line in head if line.strip()]
    if (width := max(map(len, lines))) > _WIDEST:
        return
    filled = np.array([list(line.ljust(width)) for line in lines]) != " "
    late = len(lines) // 2
    body = filled[late:].any(axis=0)
    gaps = [gap.span() for gap in re.finditer(r"(?<=x) +(?=x)", "".join(np.where(body, "x", " ")))]
    # Each cut goes where the most lines above are blank too, so that it spares the header.
    blank_above = np.cumprod(~filled[:late][::-1], axis=0).sum(axis=0)
    score = 3 * blank_above + (np.roll(blank_above, -1) == blank_above)
    yield partial(_at_positions, cuts=[left + score[left:right].argmax() for left, right in gaps])


def _at_positions(line: str, cuts: list[int]) -> str:
    """A line that has text at a cut is not cut there, and so is found to lack a cell."""
    if not (text := line.rstrip()):
        return "\n"
    ends = [cut for cut in cuts if text[cut : cut + 1] in ("", " ")]
    cells = (text[start:end].strip() for start, end in zip([0, *ends], [*ends, None]))
    return SEPARATOR.join(cells) + "\n"
