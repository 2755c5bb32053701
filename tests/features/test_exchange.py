import numpy as np
import pandas as pd
import pytest

import dialact
from dialact.data.dataset import Dataset
from dialact.features.corpus import Corpus
from dialact.features.exchange import company, echo
from dialact.features.space import Features
from dialact.features.words import Words

TALK = [
    ("Ida", "What is half of ten?"),
    ("Ben", "It is five."),
    ("Ida", "Five."),
    ("Ida", "So five is half?"),
    ("Ida", "Good."),
]


def corpus_of(talk, dialogue="a"):
    turns = pd.DataFrame(talk, columns=["speaker", "text"]).assign(dialogue=dialogue, turn=range(len(talk)))
    return Corpus(Dataset(turns))


def figures(block, corpus):
    rows = np.arange(len(corpus))
    return block(corpus, rows, Words(corpus, rows))


def test_an_echo_is_whole_or_in_part_and_fades():
    assert figures(echo, corpus_of(TALK)) == pytest.approx(
        np.array(
            [
                [0, 0, 0, 0, 0, 0],
                [0, 1, 1 / 3, 1 / 5, 0, 1 / 3],
                [1, 0, 0, 0, 0, 1],
                [0, 1 / 2, 1 / 4, 1 / 3, 1 / 2, 0],
                [0, 0, 0, 0, 0, 0],
            ]
        )
    )


def test_company_is_that_of_the_last_other_speaker():
    found = figures(company, corpus_of(TALK))
    assert found[0] == pytest.approx([0.8, np.log(2), np.nan, np.nan, np.nan], nan_ok=True)
    assert found[1] == pytest.approx([0.8, np.log(2), 0.8, 1, np.log(7)])
    assert found[4] == pytest.approx([0.8, np.log(4), 0.2, 0, np.log(4)])


def test_without_speakers_the_turn_before_is_echoed():
    unnamed = corpus_of([("", text) for _, text in TALK])
    assert figures(echo, unnamed)[3] == pytest.approx([0, 1, 1 / 4, 1, 1 / 4, 0])
    assert np.isnan(figures(company, unnamed)).all()


@pytest.mark.parametrize("block", [echo, company])
def test_neither_the_order_of_rows_nor_another_dialogue_matters(block):
    turns = pd.DataFrame(TALK, columns=["speaker", "text"]).assign(dialogue="a", turn=range(5))
    mixed = pd.concat([turns.assign(dialogue="b", speaker="Ben"), turns], ignore_index=True).sample(
        frac=1, random_state=0
    )
    found = figures(block, Corpus(Dataset(mixed.reset_index(drop=True))))[np.argsort(mixed.index)][5:]
    assert found == pytest.approx(figures(block, corpus_of(TALK)), nan_ok=True)


def test_shares_that_hardly_differ_stay_small():
    lengths = [8, 9, 10, 11]
    talk = [(["Ida", "Ben"][place % 2], "Yes.") for length in lengths for place in range(length)]
    corpus, rows = corpus_of(talk, np.repeat(list("abcd"), lengths)), np.arange(len(talk))
    assert 0 < np.abs(Features.fit(corpus, rows, "fast", ("company",)).transform(corpus, rows)).max() < 0.2


def test_repeating_is_told_from_building_on_whatever_the_words(samples):
    random = np.random.default_rng(0)
    words = sorted({*samples["text"].str.lower().str.findall("[a-z]{4,}").explode().dropna()})

    def lesson(name, vocabulary):
        rows = []
        for code in random.choice(["repeats", "builds on", "moves on"], 150):
            said, fresh = np.split(random.choice(vocabulary, 12, replace=False), [random.integers(5, 9)])
            kept = {"repeats": 4, "builds on": random.integers(1, 4), "moves on": 0}[code]
            rows += [("Ben", " ".join(said), ""), ("Ida", " ".join([*said[:kept], *fresh][:4]), code)]
        return pd.DataFrame(rows, columns=["speaker", "text", "label"]).assign(dialogue=name)

    model, new = dialact.fit(lesson("a", words[::2]), score=False), lesson("b", words[1::2])
    assert (model.predict(new.drop(columns="label")) == new["label"])[1::2].mean() > 0.95


def test_separate_examples_give_the_turn_before_no_weight(monkeypatch):
    """On a GPU, rounding makes even the same prompt vary."""
    random, vectors = np.random.default_rng(0), Corpus.vectors
    monkeypatch.setattr(Corpus, "vectors", lambda *given: (own := vectors(*given)) + random.normal(0, 0.01, own.shape))
    corpus, rows = corpus_of(TALK, list("abcde")), np.arange(5)
    features = Features.fit(corpus, rows, "accurate", ("turn",))
    assert features.weight[:-576].all() and not features.weight[-576:].any()
