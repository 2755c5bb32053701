"""What every method owes its users."""

import numpy as np
import pandas as pd
import pytest
from conftest import SAMPLES, read_csv

import dialact
from dialact.data.dataset import Dataset
from dialact.features.corpus import Corpus
from dialact.methods import METHODS, method_class
from dialact.modelling.examples import find_examples
from dialact.modelling.fitting import choose_recipe

SECRETS = ["Zorbulon", "quixotrope"]


@pytest.fixture(scope="module")
def lessons():
    """Four lessons: two coded, one partly, one not. A name and a word that no vocabulary has run through them."""
    turns = read_csv(SAMPLES / "transcripts.csv")
    coded = turns["dialogue"][turns["label"] != ""].unique()
    turns = turns[turns["dialogue"].isin(coded[:4])].reset_index(drop=True)
    turns.loc[turns["speaker"] == turns["speaker"][turns["label"] != ""].iloc[0], "speaker"] = SECRETS[0]
    turns.loc[::7, "text"] += f" {SECRETS[1]}"
    truth = turns["label"].copy()
    turns.loc[(turns["dialogue"] == coded[3]) | ((turns["dialogue"] == coded[2]) & (turns.index % 3 > 0)), "label"] = ""
    return turns, truth, (turns["dialogue"] == coded[3]).to_numpy() & (truth != "").to_numpy()


@pytest.mark.parametrize("method", METHODS)
def test_learns_and_keeps_the_promises(method, lessons, home):
    turns, truth, unseen = lessons
    model = dialact.train(turns, method=method, seed=3, score=False)
    labelled = dialact.label(turns, dialact.load(), probabilities=True)

    assert (labelled["label"][unseen] == truth[unseen]).mean() > truth[unseen].value_counts(normalize=True).max()
    human = turns["label"] != ""
    assert labelled["label"][human].equals(turns["label"][human])
    assert (labelled["label"][turns["role"] == "teacher"] == "").all()

    chances = labelled.loc[unseen, [f"label_p_{code}" for code in model.manifest.codes]].to_numpy()
    assert chances.sum(axis=1) == pytest.approx(1, abs=1e-3)
    picked = [model.manifest.codes.index(code) for code in labelled["label"][unseen]]
    assert chances[np.arange(len(chances)), picked] == pytest.approx(labelled["label_confidence"][unseen])
    lean = [model.manifest.details["lean"][code] for code in model.manifest.codes]
    assert ((chances * np.exp(lean)).argmax(axis=1) == picked).mean() > 0.95  # but for rounding

    # Fitted again with the same seed and never stored, it gives the unseen lesson, by itself, the same probabilities.
    coded = find_examples(Dataset(dialact.as_turn_table(turns)).coding())
    again = choose_recipe(coded, method, {}).fit(coded.task(seed=3))
    lesson = coded.dataset.turns["dialogue"] == coded.dataset.turns["dialogue"][unseen].iloc[0]
    alone = Corpus(Dataset(coded.dataset.turns[lesson].reset_index(drop=True)))
    assert again.probabilities(alone, np.flatnonzero(unseen[lesson])) == pytest.approx(chances, abs=2e-4)

    for path in model.folder.iterdir():
        data = path.read_bytes()
        assert not any(secret.lower().encode() in data.lower() for secret in SECRETS), path.name
        assert not data.startswith((b"\x80\x02", b"\x80\x03", b"\x80\x04\x95", b"\x80\x05\x95", b"PK\x03")), path.name


@pytest.mark.parametrize("method", METHODS)
def test_one_example_of_each_code_and_nothing_else(method):
    turns = pd.DataFrame({"text": ["Why is that?", "It is seven.", "Hello all."], "label": ["ask", "tell", "greet"]})
    labelled = dialact.label(turns[["text"]], dialact.train(turns, method=method, score=False))
    assert set(labelled["label"]) <= {"ask", "tell", "greet"}
    assert labelled["label_confidence"].between(0.2, 1).all()


@pytest.mark.parametrize("method", METHODS)
def test_multi_label_is_learnt_or_refused_by_name(method, lessons):
    turns = lessons[0].head(150).copy()
    turns.loc[(turns["label"] != "") & (turns["text"].str.len() > 40), "label"] += "|long"
    if not method_class(method).takes_multi_label:
        with pytest.raises(dialact.InputError, match="several codes.*linear"):
            dialact.train(turns, method=method)
        return
    model = dialact.train(
        turns, method=method, settings={"layers": 1} if method in ("transformer", "distilled") else {}, score=False
    )
    labelled = dialact.label(turns, model, probabilities=True)
    is_long = turns["label"].str.contains("long")
    assert labelled["label_p_long"][is_long].mean() > labelled["label_p_long"][~is_long].mean()


def test_a_transformer_takes_enough_steps_on_few_examples(lessons):
    turns, truth, unseen = lessons
    assert (dialact.fit(turns, method="transformer", score=False).predict(turns) == truth)[unseen].mean() > 0.7
