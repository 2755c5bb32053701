"""Probabilities mean what they say, and answers lean towards rare codes."""

import numpy as np
import pytest
from conftest import SAMPLES
from scipy.special import expit, softmax
from trained import put

import dialact
from dialact.methods.calibration import Scaling, lean_for
from dialact.methods.linear.head import fit_head
from dialact.methods.linear.ridge import apply
from dialact.methods.protocol import decide

SHARES = np.array([0.7, 0.24, 0.03, 0.03])


def corpus(size, random):
    """Four overlapping clouds, two of them rare."""
    targets = np.eye(4, dtype=bool)[random.choice(4, size, p=SHARES)]
    return ((np.pad(targets, ((0, 0), (0, 16))) * 2.2 + random.normal(size=(size, 20))) / 5).astype(np.float32), targets


def drawn(how, features, targets):
    if how == "random":
        return np.arange(1200)
    if how == "by-code":
        return np.concatenate([np.flatnonzero(has)[:300] for has in targets.T])
    odds = np.sort(features[:, :4] * 11 + np.log(SHARES), axis=1)
    return np.flatnonzero(odds[:, -1] - odds[:, -2] < 2.5)[:1200]


@pytest.mark.parametrize("how", ["random", "by-code", "hard"])
def test_any_draw_is_recognised_and_gives_honest_confidence(how):
    random = np.random.default_rng(0)
    (features, targets), (pool, _), (new, truth) = (corpus(size, random) for size in (20_000, 2500, 20_000))
    rows = drawn(how, features, targets)
    head = fit_head(features[rows].__getitem__, targets[rows], pool, multi_label=False)
    assert head.draw == how
    assert head.typical.mean(axis=0) == pytest.approx(SHARES, abs=0.025)

    chances = softmax(apply(head.coefficients, new), axis=1)
    given, confidence = decide(chances, False, lean_for(head.typical, False))
    right, rare = truth[given], given[:, 2:].any(axis=1)
    for some in (rare, ~rare):
        assert confidence[some].mean() == pytest.approx(right[some].mean(), abs=0.05)
    assert rare.sum() > 1.5 * (chances.argmax(axis=1) >= 2).sum()


def test_a_large_corpus_keeps_its_shares():
    features, targets = corpus(30_000, np.random.default_rng(0))
    for pool in (features[:0], features[-2500:]):
        head = fit_head(features.__getitem__, targets[:-2500], pool, multi_label=False)
        assert head.draw == "random"
        assert head.typical.mean(axis=0) == pytest.approx(SHARES, abs=0.02)


def test_one_odd_lesson_does_not_set_the_shares_of_a_coded_corpus():
    features, targets = corpus(9000, np.random.default_rng(0))
    odd = features[3000:][targets[3000:, 1]][:200]
    head = fit_head(features.__getitem__, targets[:3000], odd, multi_label=False)
    assert (head.draw, head.shares) == ("random", pytest.approx(SHARES, abs=0.02))


def test_scaling_is_logistic_regression():
    import statsmodels.api as sm

    random = np.random.default_rng(0)
    scores = random.normal(0, 2, (20_000, 2))
    targets = random.random(scores.shape) < expit(scores * [0.5, 2] + [-3, 1])
    found = Scaling.fit(scores, targets * 1.0, np.full(len(scores), 100.0), multi_label=True)
    for code in range(2):
        expected = sm.Logit(targets[:, code], sm.add_constant(scores[:, code])).fit(disp=False).params
        assert [found.offset[code], found.slope[code]] == pytest.approx(expected, abs=0.005)


def test_scaling_recovers_the_probabilities_of_one_code_a_turn():
    scores = np.random.default_rng(0).normal(size=(500, 3))
    wanted = softmax(2.5 * scores + [0, -2, -6], axis=1)
    found = Scaling.fit(scores, wanted, np.full(500, 1e3), multi_label=False)
    assert softmax(found(scores), axis=1) == pytest.approx(wanted, abs=0.005)


def test_answers_by_hand():
    given, confidence = decide(np.array([[0.6, 0.4, 0], [0.8, 0.2, 0]]), False, np.log([1, 2, 99]))
    assert (given.argmax(axis=1).tolist(), confidence.tolist()) == ([1, 0], [0.4, 0.8])
    given, confidence = decide(np.array([[0.6, 0.4, 0], [0.1, 0.2, 0], [1, 0.1, 0]]), True, np.log([1, 2, 99]))
    assert given.tolist() == [[True, True, False], [False, True, False], [True, False, False]]
    assert confidence == pytest.approx([0.24 / 0.76, 0.18 / 0.28, 0.9])


@pytest.mark.parametrize("method", ["linear", "crf"])
def test_the_guess_about_the_examples_is_shown_recorded_and_overridden(cli, method):
    command = ["train", SAMPLES / "transcripts.csv", "--method", method, "--shots", 20, "--no-score", "--json"]
    guessed, told = cli(*command), cli(*command, "--examples", "random")
    assert "picked by code" in guessed.err and "--examples random" in guessed.err and "--examples" not in told.err
    first, second = (each.json()["details"] for each in (guessed, told))
    assert [(each["examples"], each["examples_guessed"]) for each in (first, second)] == [
        ("by-code", True),
        ("random", False),
    ]
    assert first["estimated_shares"] != second["estimated_shares"]


def test_turns_that_a_coder_skipped_say_nothing_of_the_shares(samples, cli):
    turns = samples[samples["dialogue"].isin(samples["dialogue"][samples["label"] != ""])].copy()
    coded = turns.index[turns["label"] != ""]
    turns.loc[coded[1::3], ["text", "label"]] = ["Okay.", ""]
    shares = turns["label"][turns["label"] != ""].value_counts(normalize=True).to_dict()
    assert f"not as typical: {len(coded[1::3])} uncoded" in cli("train", put("in.csv", turns), "--no-score").out
    details = dialact.load().manifest.details
    assert len(coded[1::3]) > 100 and details["examples"] == "random"
    assert details["estimated_shares"] == pytest.approx(shares, abs=0.03)


def test_an_unknown_draw_is_refused(cli):
    assert "'by-code'" in cli("train", SAMPLES / "transcripts.csv", "--examples", "bycode", code=2).err
