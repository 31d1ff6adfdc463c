import pytest

from bayesmdn.cli.tables.files import Reading


@pytest.fixture
def read(tmp_path):
    """Reads text, bytes or a path, and says what it assumed."""

    def read(content, name="table.csv", **options):
        path = content
        if isinstance(content, str | bytes):
            path = tmp_path / name
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        cells = Reading(**options).read(path)
        table = cells.table(cells.raw)
        cells.tell_assumptions()
        return table

    return read
