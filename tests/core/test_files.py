import pytest

from bayesmdn._core.files import atomic_write, check_writable


@pytest.mark.parametrize("error", [RuntimeError, KeyboardInterrupt])
def test_failure_harms_nothing(tmp_path, error):
    path = tmp_path / "out.txt"
    path.write_text("old")
    with pytest.raises(error), atomic_write(path) as temporary:
        temporary.write_text("half")
        raise error
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_permissions_and_links_are_those_of_a_plain_write(tmp_path):
    plain, path, link = (tmp_path / name for name in ("plain", "atomic", "link"))
    plain.touch()
    with atomic_write(path) as temporary:
        temporary.write_text("first")
    assert path.stat().st_mode == plain.stat().st_mode
    path.chmod(0o600)
    link.symlink_to(path)
    with atomic_write(link) as temporary:
        temporary.write_text("second")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("second", 0o600)


def test_bad_destinations(tmp_path):
    data = tmp_path / "data.csv"
    data.touch()
    (tmp_path / "alias.csv").symlink_to(data)
    for name, message in [("alias.csv", "an input"), (".", "a folder"), ("a/b", "not exist")]:
        with pytest.raises(ValueError, match=message):
            check_writable(tmp_path / name, inputs=[None, data])
