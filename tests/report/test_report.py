import base64
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import matplotlib
import pytest
from matplotlib.figure import Figure

import bayesmdn as bm
from tests.plots import examples

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


class Page(HTMLParser):
    """A report's text by section, its tags and links, and the labels in each picture."""

    def __init__(self, path):
        super().__init__()
        self.sections, self.tags, self.links, self.pictures = {"head": ""}, set(), [], {}
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        found = dict(attributes)
        self.tags.add(tag)
        self.links += [found[key] for key in ("src", "href") if key in found]
        if tag == "section":
            self.sections[found["id"]] = ""
        if tag == "img":
            svg = ElementTree.fromstring(base64.b64decode(found["src"].split(",")[1]))
            self.pictures[found["alt"]] = [text.text for text in svg.findall(".//{*}text")]

    def handle_data(self, data):
        self.sections[next(reversed(self.sections))] += data


@pytest.fixture
def report(tmp_path, monkeypatch):
    def write(source, **rows):
        monkeypatch.setattr("matplotlib.pyplot.figure", lambda **_: pytest.fail("used pyplot"))
        bm.write_report(source, tmp_path / "report.html", **rows)
        return Page(tmp_path / "report.html")

    return write


def test_a_comparison_makes_one_offline_page_with_the_verdict_first(report, tmp_path):
    comparison = examples.curve()
    page = report(comparison)
    order = "head verdict agreement densities calibration alphas evidence sampler provenance"
    assert list(page.sections) == order.split()
    assert f"Verdict: {comparison.verdict}" in page.sections["verdict"]
    assert all(reason in page.sections["verdict"] for reason in comparison.reasons)
    opening = " ".join(page.sections["verdict"].split())
    assert opening.startswith(" ".join(map(str, comparison.answers)))
    assert "moderated = laplace" in page.sections["agreement"]
    assert "laplace" not in page.pictures["The distribution of y given x0."]
    for _, row in comparison.predictive.drop(index="reference").iterrows():
        assert f"{row['tv_low']:.3f} to {row['tv_high']:.3f}" in page.sections["agreement"]
        assert f"{row['tv']:.3f}" in page.sections["agreement"]
        assert f"{row['nll']:.3f} ± {row['nll_se']:.3f}" in page.sections["calibration"]
    tv = comparison.row_tv["moderated"]
    assert f"row {tv.idxmax()} (worst), TV {tv.max():.2f}" in page.pictures["Single rows."]
    assert "reference (MCMC)" in page.pictures["The distribution of y given x0."]
    assert all(link.startswith(("#", "data:")) for link in page.links)
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]
    assert (tmp_path / "report.html").stat().st_size < 1e6


def test_a_users_text_stays_text(report):
    page = report(examples.angles())
    comparison = examples.angles()
    worst = comparison.X_test.index[comparison.row_tv["moderated"].idxmax()]
    assert any(label.startswith(f"row {worst} (worst)") for label in page.pictures["Single rows."])
    assert not page.tags & {"script", "i"}
    assert examples.AWKWARD in page.sections["head"]
    assert examples.AWKWARD in page.pictures["Input relevance."]
    titles = page.pictures["The posterior of each alpha."]
    assert any(title.startswith(f"input {examples.AWKWARD}") for title in titles)
    assert {"$dir^$ <b>", "270"} <= set(page.pictures["Single rows."])


def test_named_fits_with_sixty_classes_and_no_targets(report):
    page = report(examples.named())
    assert examples.AWKWARD in page.sections["verdict"]
    assert {examples.AWKWARD, "fixed"} <= set(page.pictures["Single rows."])
    assert "kernel 59" in page.pictures["The posterior of each alpha."]
    assert "nothing is scored" in page.sections["calibration"]
    assert "NLL" not in page.sections["agreement"]


def test_a_committee_with_a_vector_target(report):
    page = report(examples.vectors())
    assert "compared by rank" in page.sections["alphas"]
    assert "NOT converged after 2 rounds" in page.sections["evidence"]
    assert "mix the committee" in page.sections["evidence"]
    assert "Energy score" in page.sections["calibration"]
    assert "Joint 90%" in page.sections["calibration"]
    assert "have not converged" in page.sections["sampler"]
    assert {"y0", "y1"} <= set(page.pictures["Single rows."])


def test_a_lone_classifier_is_scored_on_the_rows_given(report):
    comparison = examples.classes()
    fit, X, y = comparison.fits["moderated"], comparison.X_test[:2], comparison.y_test[:2]
    page = report(fit, X=X, y=y)
    assert "No verdict" in page.sections["verdict"]
    assert f"{-fit.predict(X).logpdf(y).mean():.3f}" in page.sections["calibration"]
    assert {"_low", "$high^$"} <= set(page.pictures["The distribution of y given x0."])


def test_loaded_chains_with_a_fixed_alpha_need_no_rows(report, tmp_path):
    bm.save(examples.classes().reference, tmp_path / "fit")
    page = report(bm.load(tmp_path / "fit"))
    assert "Held fixed in the chains: every alpha" in page.sections["alphas"]
    assert "Pass X to write_report" in page.sections["densities"]
    assert list(page.pictures) == ["The distribution of y given x0.", "Convergence."]


def test_any_fit_will_do_and_matplotlibs_settings_neither_matter_nor_change(report):
    comparison = examples.angles()
    fit = comparison.fits["moderated"]

    class Plain(bm.Fit):
        problem, posterior, predict = fit.problem, fit.posterior, fit.predict
        converged, stop_reason, seconds, seed = True, "done", 0.0, None

        def summary(self):
            return "a < b"

    with matplotlib.rc_context({"text.usetex": True, "svg.fonttype": "path"}):
        page = report(Plain(), X=comparison.X_test[:1])
        assert matplotlib.rcParams["text.usetex"]
    assert "row 89 (example)" in page.pictures["Single rows."]
    assert "a < b" in page.sections["provenance"]


@pytest.mark.parametrize(
    ("source", "rows", "message"),
    [
        (lambda c: c.fits, {}, "comparison_or_fit must be"),
        (lambda c: c.reference, {"y": [1.0]}, "X is needed with y"),
        (lambda c: c.reference, {"X": [0.1, 0.2, 0.3], "y": [1.0, 2.0]}, "y has shape"),
        (lambda c: c, {"X": [[0.1, 0.2]]}, "X has 2 column"),
    ],
)
def test_a_wrong_argument_leaves_an_existing_file_alone(tmp_path, source, rows, message):
    path = tmp_path / "report.html"
    path.write_text("earlier")
    with pytest.raises(ValueError, match=message):
        bm.write_report(source(examples.curve()), path, **rows)
    assert path.read_text() == "earlier"


def test_a_missing_folder_is_refused(tmp_path):
    with pytest.raises(ValueError, match="does not exist"):
        bm.write_report(examples.curve(), tmp_path / "absent" / "report.html")


def test_drawing_libraries_load_on_first_use():
    script = """
import sys, bayesmdn as bm
assert not {"matplotlib", "jinja2"} & set(sys.modules)
assert callable(bm.plots.plot_density)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_a_large_fit_is_drawn_without_its_matrices(report, monkeypatch):
    fit = examples.curve().fits["moderated"]
    for module in "plots.evidence", "report.engines":
        monkeypatch.setattr(f"bayesmdn.{module}.MOST_EIGENVALUES", fit.problem.n_weights - 1)
    for name in "covariance", "eigenvalues":
        monkeypatch.setattr(bm.EvidenceFit, name, property(lambda _: pytest.fail("dense")))
    assert "The spectrum is left out" in report(fit).sections["evidence"]
    ax = bm.plots.plot_spectrum(fit, ax=Figure().add_subplot())
    assert ax.texts[0].get_text().startswith("No spectrum")


def test_the_page_says_when_members_are_left_out(report):
    text = report(replace(examples.vectors().fits["moderated"], sound=(False, True))).sections[
        "evidence"
    ]
    assert "but for 1 member that failed" in text
    assert [word for word in text.split() if word in ("yes", "no")] == ["no", "yes"]


def test_the_spectrum_of_blocks_is_not_called_the_hessians(report):
    model = bm.MDN(bm.Linear(), bm.Gaussian(1))
    fit = bm.fit_evidence(model, *bm.datasets.s_curve(40), curvature="blocks", refine=0)
    assert "spectrum of the Fisher form" in report(fit).sections["evidence"]


@pytest.mark.parametrize(
    ("kind", "line", "note", "label"),
    [
        ("counts", "a whole number of at least 0", "scores its probability", "probability"),
        ("zeros", "with a point mass at 0", "scores its probability", "P(0)"),
        ("censored", "a number of at least 0", "rows are censored", "censored: at least"),
    ],
)
def test_the_kind_of_target_is_named_scored_and_drawn(report, kind, line, note, label):
    comparison = examples.of_kind(kind)
    page = report(comparison)
    assert "y was read as" in page.sections["head"] and line in page.sections["head"]
    assert note in page.sections["calibration"] and "nan" not in page.sections["calibration"]
    assert ("CRPS" in page.sections["calibration"]) == (kind != "censored")
    assert label in page.pictures["The distribution of y given x0."]
