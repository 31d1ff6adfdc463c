import json
from dataclasses import dataclass

import numpy as np
import pytest

import bayesmdn as bm
from bayesmdn import descriptions
from bayesmdn.descriptions import from_dict, from_toml, to_dict, to_toml

MODELS = [
    bm.MDN(),
    bm.MDN(bm.RBF(4, basis="thin-plate"), bm.FixedGaussian(5, bounds=[(0, 1), (2, 3)]), "single"),
    bm.MDN(bm.MLP((3, 2)), bm.Gaussian(4, gate=(2, 2)), bm.Prior(("ard", "per-output"), alpha=2)),
    bm.MDN(bm.Heads(mean=bm.MLP(2)), bm.VonMises(2, period=360), bm.Prior(hyperprior=None)),
    bm.MDN(bm.Linear(), bm.Categorical(), bm.Prior("ard", alpha={"type": 1.0, "a b": 2.0})),
    bm.MDN(bm.classical.Blend(2), prior=bm.Prior(hyperprior=bm.Gamma(1, 2)), resolution=(0.5, 1)),
    bm.MDN(kernels=bm.FixedVonMises(np.int64(6)), standardise=False, resolution=np.float32(0.5)),
    bm.MDN(target=bm.Count(10, low=None)),
    bm.MDN(target=[bm.Bounded(high=0, map="log"), None, bm.Real(map=None, step=None)]),
    bm.MDN(target={"type": bm.Bounded(0, 1), "a b": bm.Real(step=0.5)}),
]


@pytest.mark.parametrize("model", MODELS)
def test_a_model_survives_json_and_toml(model):
    assert from_dict(json.loads(json.dumps(to_dict(model)))) == model
    assert from_toml(to_toml(model, 'A "quoted" line')) == (model, 'A "quoted" line')


def test_what_is_left_out_takes_its_default():
    text = 'prior = "single"\nkernels = { type = "Gaussian", n = 2 }'
    assert from_toml(text) == (bm.MDN(kernels=bm.Gaussian(2), prior="single"), "")
    assert from_dict({"prior": {"hyperprior": "none"}}).prior == bm.Prior(hyperprior=None)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"kernel": {}}, "no setting 'kernel'. Did you mean 'kernels'"),
        ({"network": {"type": "rbf"}}, r"\[network\] type must be one of .* Did you mean 'RBF'"),
        ({"network": {"type": "Gaussian", "n": 2}}, "type must be one of"),
        ({"network": {"centres": 2}}, "type must be one of .* got None"),
        ({"network": {"type": "RBF"}}, "RBF needs the setting 'centres'"),
        ({"network": "RBF(10)"}, "network must be a table"),
        ({"kernels": {"type": "Gaussian", "n": 2.5}}, r"\[kernels\] n must be an integer"),
        (
            {"network": {"type": "Heads", "mean": {"type": "MLP", "hidden": 0}}},
            r"\[network.mean\] hidden",
        ),
        ([], "must be a table"),
    ],
)
def test_a_mistake_is_named_with_its_place(table, message):
    with pytest.raises(ValueError, match=message):
        from_dict(table)


def test_a_users_own_type_is_refused_rather_than_written_as_ours():
    @dataclass(frozen=True)
    class Gaussian(bm.Gaussian):
        pass

    with pytest.raises(ValueError, match="not one of bayesmdn's own"):
        to_dict(bm.MDN(kernels=Gaussian(2)))


def test_errors_name_the_file(tmp_path):
    path = tmp_path / "mine.toml"
    with pytest.raises(ValueError, match=r"Cannot read the model .*mine\.toml"):
        descriptions.read_model(path)
    path.write_text("[kernels")
    with pytest.raises(ValueError, match=r"mine\.toml is not TOML"):
        descriptions.read_model(path)


def test_every_named_model_loads_and_has_a_line_of_description():
    for name, description in descriptions.named_models().items():
        assert isinstance(descriptions.named_model(name), bm.MDN)
        assert description and "\n" not in description
    assert descriptions.named_model("auto") == bm.MDN()
    with pytest.raises(ValueError, match="Did you mean 'fixed-gaussian'"):
        descriptions.named_model("fixed-gausian")
