"""`eval` with methods to compare."""

import numpy as np
import pandas as pd
import pytest
from conftest import SAMPLES
from sklearn import metrics

from dialact.cli.views.curve import curve
from dialact.encoders.onnx.runtime import OnnxEncoder
from dialact.modelling.fitting import Recipe
from dialact.stats import baselines, scores

LESSONS = SAMPLES / "transcripts.csv"


@pytest.fixture
def runs(monkeypatch):
    """Each fit's method, task, scored rows and answers, in order."""
    seen, real = [], Recipe.predict_held_out

    def watched(recipe, coded, held_out, shots, seed):
        result = real(recipe, coded, held_out, shots, seed)
        seen.append((recipe.name, coded.task(shots, seed, held_out), *result[:2]))
        return result

    monkeypatch.setattr(Recipe, "predict_held_out", watched)
    return seen


def test_folds_are_whole_dialogues_and_scores_match_scikit_learn(cli, runs, samples, home):
    found = cli("eval", LESSONS, "--method", "linear", "--method", "crf", "--folds", 3, "--json").json()
    for result in found["results"]:
        own = [run[1:] for run in runs if run[0] == result["method"]]
        assert sorted(np.concatenate([rows for _, rows, _ in own])) == np.flatnonzero(samples["label"] != "").tolist()
        expected = []
        for task, rows, given in own:
            assert set(samples["dialogue"][rows]).isdisjoint(samples["dialogue"][[*task.rows, *task.pool]])
            predicted = np.array(task.codes)[given.argmax(axis=1)]
            expected.append(metrics.f1_score(samples["label"][rows], predicted, average="weighted"))
        assert result["mean"]["weighted_f1"] == pytest.approx(np.mean(expected))
        assert result["std"]["weighted_f1"] == pytest.approx(np.std(expected, ddof=1))
        assert result["mean"]["accuracy"] > found["baselines"]["majority"]["mean"]["accuracy"]
    assert [result["method"] for result in found["results"]] == ["linear", "crf"]
    assert found["baselines"]["majority"]["mean"]["mcc"] is None and "mcc" in found["undefined"]
    assert not list(home.glob("models/*/*"))


@pytest.mark.parametrize("shots", [["--shots", "5,2"], ["--shots", 2, "--shots", 5], ["--shots", 2, 5]])
def test_all_shots_of_a_seed_are_scored_on_the_same_turns(cli, runs, shots):
    found = cli("eval", LESSONS, *shots, "--seeds", 2, "--seed", 7, "--json").json()
    assert [(result["method"], result["shots"]) for result in found["results"]] == [("linear", 2), ("linear", 5)]
    assert [(task.seed, *set(task.targets.sum(axis=0))) for _, task, _, _ in runs] == [(7, 2), (7, 5), (8, 2), (8, 5)]
    tested = [rows.tolist() for _, _, rows, _ in runs]
    assert tested[0] == tested[1] != tested[2] == tested[3]


def test_turns_are_encoded_once_even_with_no_cache(cli, monkeypatch, samples):
    encoded, real = [], OnnxEncoder.encode
    monkeypatch.setattr("dialact.features.corpus.cached_vectors", lambda space, texts, encode: encode(texts))
    monkeypatch.setattr(OnnxEncoder, "encode", lambda *given: (encoded.extend(given[1]), real(*given))[1])
    samples.head(200).to_csv("few.csv", index=False)
    cli("eval", "few.csv", "--method", "linear", "--method", "crf", "--folds", 2)
    assert 0 < len(encoded) == len(set(encoded))


def test_an_option_goes_to_the_methods_that_have_it(cli):
    options = ["--method", "linear,crf", "--neighbours", "--preset", "paper", "--shots", 2, "--seeds", 1, "--json"]
    found = cli("eval", LESSONS, *options).json()
    assert found["settings"]["crf"]["neighbours"] and "neighbours" not in found["settings"]["linear"]
    assert found["results"][0]["std"]["accuracy"] is None


def test_the_table_has_a_curve_and_names_codes_short_of_examples(cli):
    out = cli("eval", LESSONS, "--shots", "2,500", "--folds", 2).out
    assert all(part in out for part in ("2 folds, 1 seed", "linear @500", "±", "majority", "random", "● linear"))
    assert "short of examples" in out and "\x1b" not in out


def test_one_dialogue_is_split_into_blocks(cli, samples):
    samples.head(120).drop(columns="dialogue").to_csv("one.csv", index=False)
    found = cli("eval", "one.csv", "--folds", 3, "--json").json()
    assert (found["held_out"], len(found["splits"])) == ("blocks of one dialogue", 3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--method", "linear", "--neighbours"], "--neighbours applies to none"),
        (["--method", "crf", "--preset", "papr"], "--preset papr applies to none"),
        (["--method", "cfr"], "Did you mean 'crf'?"),
        (["--method", "crf", "--model", "moves"], "one or the other"),
        (["--method", "sscon", "--diagnose"], "--diagnose is for a stored model"),
        (["--neighbours"], "add --method"),
        (["--shots", "ten"], "--shots 10,30,70"),
        (["--shots", "0,5"], "1 or more"),
    ],
)
def test_mistaken_options_are_explained(cli, options, message):
    assert message in cli("eval", LESSONS, *options, code=2).err


def test_baselines_match_the_papers_formulas():
    truth = pd.get_dummies(pd.Series(["O"] * 3303 + ["A"] * 1253 + ["D"] * 1000)).to_numpy()
    majority, random = (scores.overall(guess(truth, truth), False) for guess in (baselines.majority, baselines.random))
    assert majority["accuracy"] == pytest.approx(0.594, abs=5e-4)
    assert random["accuracy"] == pytest.approx((truth.mean(axis=0) ** 2).sum())
    assert random["kappa"] == pytest.approx(0)


def test_the_curve_puts_each_score_at_its_height():
    lines = curve("Title", [10, 30, 70], {"a": [0.4, 0.5, 0.6], "b": [0.4, 0.44, 0.44]}).plain.splitlines()
    heights = {mark: [line.split()[0] for line in lines[:-1] for _ in range(line.count(mark))] for mark in "●■"}
    assert heights == {"●": ["0.60", "0.50", "0.40"], "■": ["0.44", "0.44", "0.40"]}
