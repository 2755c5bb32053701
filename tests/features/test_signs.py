import numpy as np
import pandas as pd
import pytest

import dialact
from dialact.data.dataset import Dataset
from dialact.features.corpus import Corpus
from dialact.features.space import Features


def chat(yes, no, turns=80, seed=0):
    random = np.random.default_rng(seed)
    agrees = random.random(turns) < 0.5
    texts = random.choice(["", "", "ok ", "hm", "the second one "], turns) + np.where(agrees, yes, no)
    codes = np.where(agrees, "agree", "disagree")
    return pd.DataFrame({"dialogue": np.arange(turns) // 20, "speaker": "Ana", "text": texts, "label": codes})


@pytest.mark.parametrize(
    ("method", "yes", "no"),
    [
        ("linear", "👍", "👎"),
        ("linear", "👍🏽", "👎🏽"),
        ("linear", "✔️", "✗"),
        ("linear", " x = 2", " x ≠ 2"),
        ("linear", "\uf0fc", "\uf0fb"),
        ("crf", "👍", "👎"),
        ("transformer", "👍", "👎"),
    ],
)
def test_signs_that_the_encoder_does_not_know_are_learnt(method, yes, no):
    settings, turns = ({"layers": 1}, 320) if method == "transformer" else ({}, 80)
    dialact.train(chat(yes, no, turns), method=method, settings=settings, score=False)
    new = chat(yes, no, 40, seed=1)
    assert (dialact.load().predict(new) == new["label"]).mean() >= 0.95


def test_known_signs_get_no_feature_and_unknown_ones_leave_other_turns_alone():
    texts = ["“3 × 4 ÷ 2” — is it £6…?", "Yes, at 20°.", "No.", "Why not?", "Fine 👍"]
    corpus, rows = Corpus(Dataset(dialact.as_turn_table(pd.DataFrame({"text": texts})))), np.arange(5)
    assert Features.fit(corpus, rows[:3], "fast").signs == ""
    features = Features.fit(corpus, rows, "fast")
    assert features.signs == "👍"
    signs = slice(len(features.mean) - 3, len(features.mean))
    own, before, after = features.transform(corpus, rows)[:, signs].T != 0
    assert (own.tolist(), before.any(), after.tolist()) == ([0, 0, 0, 0, 1], False, [0, 0, 0, 1, 0])
    assert features.kinds(corpus, rows)[signs].tolist() == ["words", "neighbours", "neighbours"]
