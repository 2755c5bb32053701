import numpy as np
import pandas as pd
import pytest
from trained import lessons

import dialact
from dialact.data.dataset import Dataset
from dialact.encoders.device import Devices
from dialact.features.acts import everyday_acts
from dialact.features.corpus import Corpus
from dialact.features.space import Features

UNSEEN = {
    "thanks or answers thanks": "Thanks very much for that.",
    "asks why": "Why do you believe the moon changes?",
    "gives a reason": "Because the sun only lights half of it.",
    "suggests": "Let's measure the shadow first.",
    "apologises": "Sorry, that was my fault.",
}


@pytest.fixture(scope="module")
def fitted():
    corpus = Corpus(Dataset(dialact.as_turn_table(lessons())))
    rows = np.arange(len(corpus))
    return corpus, rows, *Features.fit_transform(corpus, rows, rows, "fast")


def test_every_exchange_is_two_turns_with_one_act():
    corpus, rows, acts = everyday_acts(Devices("cpu"))
    assert acts.shape == (464, 32) and len(corpus) == 2 * len(rows)
    assert acts.sum(axis=0).min() >= 5 and (acts.sum(axis=1) == 1).all()
    assert (corpus.before[rows] == rows - 1).all() and corpus.speaker_changed[rows].all()


def test_a_new_turn_is_most_like_its_own_act(fitted):
    from importlib.resources import files

    groups = files("dialact.features").joinpath("everyday_acts.txt").read_text("utf-8").split("\n\n")[1:]
    names = np.array([group.splitlines()[0] for group in groups])
    corpus = Corpus(Dataset(pd.DataFrame({"dialogue": [*UNSEEN], "turn": 1, "text": [*UNSEEN.values()]})))
    likeness = fitted[2].transform(corpus, np.arange(len(UNSEEN)))[:, -len(names) :]
    assert names[likeness.argmax(axis=1)].tolist() == [*UNSEEN]


def test_they_are_stored_and_do_not_depend_on_the_batch(fitted, tmp_path):
    corpus, rows, features, matrix = fitted
    features.save(tmp_path)
    stored = Features.load(tmp_path)
    assert matrix.shape[1] == stored.width == len(stored.mean) + 32
    assert np.array_equal(stored.transform(corpus, rows), matrix)
    assert np.array_equal(stored.transform(corpus, rows[7:8])[0], matrix[7])


def test_talk_that_never_varies_gives_finite_features():
    corpus = Corpus(Dataset(pd.DataFrame({"dialogue": "a", "turn": range(4), "text": "Yes."})))
    assert np.isfinite(Features.fit_transform(corpus, np.arange(4), np.arange(4), "fast")[1]).all()


def test_an_encoder_of_other_languages_has_none(fitted):
    corpus, rows, *_ = fitted
    assert Features.fit(corpus, rows[:20], "multilingual").acts is None
