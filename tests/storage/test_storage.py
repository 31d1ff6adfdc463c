import io
import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bayesmdn as bm
from bayesmdn.model import predictive
from bayesmdn.posterior.draws import Draws
from bayesmdn.storage import archive
from tests.storage.version_2 import write as version_2

OLD = Path(__file__).parent / "version_1"
EXPECTED = json.loads((OLD / "expected.json").read_text())
EXPECTED_2 = json.loads((version_2.HERE / "expected.json").read_text())
X, Y = bm.datasets.s_curve(50, seed=0)


@pytest.fixture(scope="module")
def fits():
    problem = bm.MDN(bm.RBF(3), bm.FixedGaussian(4)).bind(X, Y)
    rng = np.random.default_rng(0)
    sizes = problem.n_weights, len(problem.prior.free_names)
    draws = Draws(*(rng.normal(size=(2, 10, size)) for size in sizes), {})
    adaptive = bm.MDN(bm.MLP(2), bm.Gaussian(2))
    return {
        "evidence": bm.fit_evidence(problem, update="mackay", refine=3),
        "committee": bm.fit_evidence(adaptive, X, Y, n_members=2, max_rounds=4),
        "mcmc": bm.MCMCFit.of(problem, draws, None),
        "ml": bm.fit_ml(bm.MDN(bm.classical.Blend(2), bm.Gaussian(1)), X, Y, max_steps=5),
    }


@pytest.fixture(scope="module")
def folder(fits, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fits")
    for name, fit in fits.items():
        bm.save(fit, folder / name)
    return folder


def members(path):
    with zipfile.ZipFile(path) as file:
        return {name: file.read(name) for name in file.namelist()}


def altered(tmp_path, header=None, **replaced):
    contents = members(OLD / "fixed.bmdn") | replaced
    contents["fit.json"] = json.dumps(json.loads(contents["fit.json"]) | (header or {}))
    with zipfile.ZipFile(tmp_path / "altered", "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in contents.items():
            file.writestr(name, content)
    return tmp_path / "altered"


def as_npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def test_a_new_process_predicts_identically_without_heavy_imports(fits, folder):
    script = f"""
import json, sys
import bayesmdn as bm, bayesmdn.cli
X, y = bm.datasets.s_curve(50, seed=0)
loaded = {{name: bm.load(sys.argv[1] + "/" + name) for name in {list(fits)}}}
values = {{name: fit.predict(X).logpdf(y).tolist() for name, fit in loaded.items()}}
heavy = {{"pymc", "pytensor", "numba", "arviz", "sklearn", "matplotlib"}} & set(sys.modules)
print(json.dumps([values, sorted(heavy)]))
"""
    root = Path(bm.__file__).parents[1]
    values, heavy = json.loads(
        subprocess.check_output([sys.executable, "-c", script, folder], cwd=root)
    )
    assert values == {name: fit.predict(X).logpdf(Y).tolist() for name, fit in fits.items()}
    assert heavy == []


@pytest.mark.parametrize("name", ["evidence", "committee", "mcmc", "ml"])
def test_a_loaded_fit_is_the_same_fit_of_the_same_problem(name, fits, folder):
    fit, loaded = fits[name], bm.load(folder / name)
    assert type(loaded) is type(fit)
    assert loaded.summary() == fit.summary()
    assert loaded.problem.fingerprint == fit.problem.fingerprint
    assert loaded.problem.model == fit.problem.model
    np.testing.assert_array_equal(loaded.outside(3 * X), fit.outside(3 * X))
    if name != "mcmc":
        pd.testing.assert_frame_equal(loaded.history, fit.history)


def test_the_training_rows_are_not_stored_and_are_asked_for(fits, folder):
    content, fit = (folder / "evidence").read_bytes(), fits["evidence"]
    inner = np.sort(Y)[1:-1]  # the extremes are the kernels' bounds
    for value in [*X.ravel(), *fit.problem.rows.x.ravel(), *inner]:
        assert value.tobytes() not in content and repr(float(value)).encode() not in content
    problem = bm.load(folder / "evidence").problem
    with pytest.raises(ValueError, match="Pass the X and y"):
        problem.error(fit.weights)
    assert problem.with_rows(X, Y).error(fit.weights) == fit.problem.error(fit.weights)


@pytest.mark.parametrize("name", EXPECTED)
def test_files_of_version_1_still_mean_the_same(name):
    fit, rows = bm.load(OLD / f"{name}.bmdn"), pd.read_csv(OLD / "rows.csv")
    y = rows[list(fit.problem.settled.target_names)]
    np.testing.assert_allclose(fit.predict(rows).logpdf(y), EXPECTED[name]["logpdf"], 1e-8, 1e-10)
    assert fit.outside(rows).tolist() == EXPECTED[name]["outside"]
    assert "60 rows" in fit.summary()


@pytest.mark.parametrize("name", EXPECTED)
def test_a_file_of_version_1_survives_being_saved_again(name, tmp_path):
    old, rows = bm.load(OLD / f"{name}.bmdn"), pd.read_csv(OLD / "rows.csv")
    bm.save(old, tmp_path / name)
    new, y = bm.load(tmp_path / name), rows[list(old.problem.settled.target_names)]
    np.testing.assert_array_equal(new.predict(rows).logpdf(y), old.predict(rows).logpdf(y))
    assert new.summary() == old.summary()
    for key, content in members(OLD / f"{name}.bmdn").items():
        assert key == "fit.json" or members(tmp_path / name)[key] == content


def test_a_file_of_version_1_gives_the_same_grid_for_many_rows_as_for_few(monkeypatch):
    fit, rows = bm.load(OLD / "committee.bmdn"), pd.read_csv(OLD / "rows.csv")
    grid = np.linspace(-2, 2, 400)
    few = fit.predict(rows).pdf_grid(grid)
    monkeypatch.setattr(predictive, "MANY_COMPONENTS", 0)
    np.testing.assert_allclose(fit.predict(rows).pdf_grid(grid), few, 1e-9, 1e-200)


@pytest.mark.parametrize("name", EXPECTED_2)
def test_files_of_version_2_still_mean_the_same(name):
    for key, found in version_2.predictions(bm.load(version_2.HERE / f"{name}.bmdn")).items():
        np.testing.assert_allclose(found, EXPECTED_2[name][key], 1e-8, 1e-10)


@pytest.mark.filterwarnings("ignore::bayesmdn.ConvergenceWarning")
def test_a_checkpoint_of_version_1_resumes(tmp_path):
    folder = shutil.copytree(OLD / "checkpoint", tmp_path / "run")
    old = [np.load(folder / f"chain-{chain}.npz")["weights"][0] for chain in range(2)]
    problem = bm.MDN(bm.Linear(), bm.Categorical()).bind(list(range(12)), list("aababaabbabb"))
    fit = bm.fit_mcmc(problem, draws=30, tune=30, chains=2, cores=1, checkpoint=folder)
    assert len(fit.draws) == 30
    np.testing.assert_array_equal(fit.weights[:, :20], old)


def test_truncated_and_corrupted_files(tmp_path):
    content, path = (OLD / "fixed.bmdn").read_bytes(), tmp_path / "broken"
    flipped = bytearray(content)
    flipped[content.index(b"\x93NUMPY") + 130] ^= 1
    for broken in content[:0], content[:2], content[:500], content[:-30], flipped:
        path.write_bytes(broken)
        with pytest.raises(ValueError, match="truncated or damaged"):
            bm.load(path)


def test_foreign_newer_and_absent_files(tmp_path):
    np.savez(tmp_path / "arrays.npz", x=X)
    for path in OLD / "rows.csv", tmp_path / "arrays.npz", altered(tmp_path, {"format": "other"}):
        with pytest.raises(ValueError, match="not a saved fit"):
            bm.load(path)
    with pytest.raises(ValueError, match=r"format version 3.*Upgrade"):
        bm.load(altered(tmp_path, {"version": 3}))
    with pytest.raises(ValueError, match="only a newer bayesmdn knows"):
        bm.load(altered(tmp_path, {"kind": "variational"}))
    with pytest.raises(ValueError, match=r"Cannot load .*absent"):
        bm.load(tmp_path / "absent")


@pytest.mark.parametrize(
    "content",
    [
        as_npy(np.zeros(3)),
        as_npy(np.array([{}], dtype=object)),
        as_npy(np.zeros(3)).replace(b"(3,), }" + b" " * 12, b"(3000000000000,), }"),
    ],
    ids=["wrong shape", "pickle", "a shape larger than the data"],
)
def test_an_array_that_does_not_belong(content, tmp_path):
    with pytest.raises(ValueError, match="damaged"):
        bm.load(altered(tmp_path, **{"fit/members/0/laplace/mean.npy": content}))


def test_the_limit_is_on_the_unpacked_size(tmp_path, monkeypatch, fits):
    path = altered(tmp_path, **{"zeros.npy": as_npy(np.zeros(10**5))})
    monkeypatch.setattr(archive, "MAX_UNPACKED_BYTES", 2 * path.stat().st_size)
    with pytest.raises(ValueError, match="would unpack to"):
        bm.load(path)
    monkeypatch.setattr(archive, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(ValueError, match="a file is limited to"):
        bm.save(fits["evidence"], tmp_path / "large")


def test_an_interrupted_save_keeps_the_old_file(fits, tmp_path, monkeypatch):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    path = tmp_path / "fit"
    path.write_bytes(old := (OLD / "ml.bmdn").read_bytes())
    monkeypatch.setattr(archive.npy, "write_array", interrupt)
    with pytest.raises(KeyboardInterrupt):
        bm.save(fits["evidence"], path)
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == old


def test_a_fit_replaces_only_a_fit_or_an_empty_file(fits, tmp_path):
    table, workbook, empty = tmp_path / "table.bmdn", tmp_path / "book.xlsx", tmp_path / "empty"
    table.write_text("x,y\n1,2\n")
    pd.DataFrame({"x": [1]}).to_excel(workbook)  # a ZIP file too
    for path in table, workbook:
        before = path.read_bytes()
        with pytest.raises(ValueError, match="exists and is not a saved fit"):
            bm.save(fits["ml"], path)
        assert path.read_bytes() == before
    empty.touch()
    for name in "ml", "evidence":
        bm.save(fits[name], empty)
        assert type(bm.load(empty)) is type(fits[name])


@pytest.mark.parametrize(
    ("name", "place", "edit"),
    [
        ("committee", "fit/members", lambda members: []),
        ("committee", "fit/members", lambda members: members * 129),
        ("committee", "fit/sound", lambda sound: [False] * len(sound)),
        ("committee", "fit/points", lambda points: points[:, :0]),
        ("committee", "fit/members/0/laplace/covariance", lambda values: values * np.nan),
        ("committee", "fit/members/0/laplace/mean", lambda values: values.astype(str)),
        ("committee", "fit/members/1/history/gamma", lambda values: values[:0]),
        ("committee", "fit/members/0/seconds", lambda seconds: None),
        ("committee", "fit/options/max_rounds", lambda rounds: -1),
        ("mcmc", "fit/weights", lambda weights: weights[:, :0]),
        ("mcmc", "fit/weights", lambda weights: weights * np.nan),
        ("mcmc", "fit/statistics", lambda statistics: {"diverging": np.zeros(3)}),
        ("ml", "fit/history", lambda history: []),
        ("ml", "problem/model/kernels/n", lambda n: 10**9),
        ("ml", "problem/support/bin_width", lambda width: None),
        ("ml", "problem/n_rows", lambda rows: "many"),
    ],
)
def test_a_fit_that_was_edited_to_nonsense_is_refused(name, place, edit, folder, tmp_path):
    owner = document = archive.read_archive(folder / name)
    *way, last = (int(key) if key.isdecimal() else key for key in place.split("/"))
    for key in way:
        owner = owner[key]
    owner[last] = edit(owner[last])
    if last == "members":
        owner["sound"] = [True] * len(owner["members"])
    archive.write_archive(document, tmp_path / "edited")
    with pytest.raises(ValueError, match=r"Cannot load .*edited: it is damaged"):
        bm.load(tmp_path / "edited")


def test_a_samplers_statistic_may_be_nan(folder, tmp_path):
    document = archive.read_archive(folder / "mcmc")
    document["fit"]["statistics"] = {"energy": np.full((2, 10), np.nan)}  # as at a divergence
    archive.write_archive(document, tmp_path / "diverged")
    assert np.isnan(bm.load(tmp_path / "diverged").draws.statistics["energy"]).all()


def test_wrong_arguments(fits, tmp_path):
    with pytest.raises(ValueError, match="fit must come from"):
        bm.save(tmp_path / "swapped", fits["ml"])
    with pytest.raises(ValueError, match="path must be a file name"):
        bm.load(None)
