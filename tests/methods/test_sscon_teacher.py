import numpy as np
import pytest

import dialact
from dialact.encoders.registry import MINILM, NAMED, SMOLLM
from dialact.features.corpus import Corpus
from dialact.methods.linear.ridge import apply, imitate
from dialact.methods.sscon.teacher import Teacher


@pytest.fixture
def turns(samples, monkeypatch):
    """Few codes, beside a pool that is taken for large enough."""
    monkeypatch.setattr("dialact.methods.sscon.teacher._LEAST_POOL", 200)
    return samples.assign(label=samples["label"].where(samples.index % 4 == 0, ""))


def test_imitation_is_scikit_learns_ridge():
    from sklearn.linear_model import Ridge

    random = np.random.default_rng(0)
    features, scores = random.normal(size=(30, 50)).astype(np.float32), random.normal(3, size=(30, 4))
    features -= features.mean(axis=0)
    expected = Ridge(alpha=2).fit(features, scores).predict(features)
    assert apply(imitate(features, scores, 2), features) == pytest.approx(expected, abs=1e-4)


def test_the_teacher_passes_on_its_answers_and_is_never_asked_again(turns, monkeypatch):
    teacher = dialact.fit(turns, settings={"encoder": "accurate", "first_pass": False}, score=False).predict(turns)
    quick = dialact.fit(turns, method="sscon", settings={"preset": "quick"}, score=False)
    dialact.train(turns, method="sscon", score=False)
    taught, kinds, encode = dialact.load(), set(), Corpus.encode
    assert [encoder["model"] for encoder in taught.manifest.details["taught_by"]] == [MINILM, SMOLLM]
    assert [encoder["model"] for encoder in taught.manifest.encoders] == [MINILM]
    assert "taught_by" not in quick.manifest.details

    monkeypatch.setattr(Corpus, "encode", lambda *given: kinds.add(given[1].kind) or encode(*given))
    pool = (teacher != "") & (turns["label"] == "")
    with_teacher, without = ((model.predict(turns) == teacher)[pool].mean() for model in (taught, quick))
    assert with_teacher > without + 0.03
    assert kinds == {"bert"}


def test_a_small_pool_gets_no_teacher(samples):
    assert "taught_by" not in dialact.fit(samples, method="xgboost", shots=10, score=False).manifest.details


def test_folds_get_no_teacher_that_the_model_lacks(turns, monkeypatch):
    monkeypatch.setattr("dialact.methods.sscon.teacher._MOST_EXAMPLES", (turns["label"] != "").sum() - 1)
    monkeypatch.setattr(Teacher, "teach", lambda *given: pytest.fail("A fold was taught."))
    manifest = dialact.fit(turns, method="xgboost").manifest
    assert manifest.scores and manifest.settings["teacher_encoder"] is None


def test_a_missing_teacher_names_the_way_out(cli, turns, monkeypatch):
    monkeypatch.setitem(NAMED, "accurate", [("./nowhere", "bert", 1)])
    turns.to_csv("in.csv", index=False)
    refusal = cli("train", "in.csv", "--method", "xgboost", code=2).err
    assert "--preset quick" in " ".join(refusal.split("Error")[-1].split())
    assert "sscon, xgboost, self-training" in " ".join(cli("train", "in.csv", "--preset", "quick", code=2).err.split())


def test_the_methods_section_names_the_teacher(cli, turns):
    turns.to_csv("in.csv", index=False)
    assert "--preset quick" in cli("train", "in.csv", "--method", "xgboost", "--no-score").err
    cli("label", "in.csv", "-o", "out.csv")
    cli("report", "out.csv", "-o", "report.html")
    with open("report.html", encoding="utf-8") as page:
        assert SMOLLM in page.read()
