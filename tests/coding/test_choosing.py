from types import SimpleNamespace

import numpy as np
import pandas as pd
from conftest import read_csv

from dialact.coding.choosing import Chooser
from dialact.data.dataset import Dataset
from dialact.methods.linear.draw import are_hard

RARE = "asking for information"


def choose(cli, turns, size, *options):
    """The rows of `turns` on an informative sheet."""
    turns.to_csv("turns.csv", index=False)
    result = cli("sample", "turns.csv", "-n", size, "-o", "sheet.csv", "--force", *options)
    keyed = turns.assign(turn=(turns.groupby("dialogue").cumcount() + 1).astype(str)).reset_index()
    return read_csv("sheet.csv")[["dialogue", "turn"]].merge(keyed, validate="1:1")["index"], result.err


def test_it_picks_uncoded_turns_that_a_model_gets_wrong(cli, samples):
    turns = samples[samples["dialogue"].isin(samples["dialogue"][samples["label"] != ""])]
    given = turns.assign(label=turns["label"].where(turns.index % 4 == 0, ""))
    rows, _ = choose(cli, given, 50)
    assert (given["label"][rows] == "").all()
    assert set(given["role"][rows]) == {"student"}
    assert rows.equals(choose(cli, given, 50)[0])

    cli("train", "turns.csv", "--no-score")
    wrong = pd.Series(cli("label", "turns.csv").table()["label"].to_numpy() != turns["label"].to_numpy(), turns.index)
    assert wrong[rows].mean() > 1.5 * wrong[(given["label"] == "") & (given["role"] == "student")].mean()


def test_it_seeks_a_rare_code(cli, samples):
    rare = samples.index[samples["label"] == RARE]
    turns = samples.drop(rare[12:])
    turns = turns[turns["dialogue"].isin(turns["dialogue"][turns["label"] != ""])]
    shown = (turns.index % 3 == 0) & (turns["label"] != RARE) | turns.index.isin(rare[:3])
    rows, notes = choose(cli, turns.assign(label=turns["label"].where(shown, "")), 30)
    assert f"seeking more of: {RARE}" in notes
    assert (turns["label"][rows] == RARE).sum() >= 3  # one is expected by chance


def test_a_rare_code_gets_its_share_of_the_close_calls():
    random = np.random.default_rng(0)
    scores = random.normal([0.5, 0.5, 0], 0.2, (3000, 3))
    guesser = SimpleNamespace(
        turn_vectors=lambda: random.normal(size=(3000, 50)), guess=lambda *given: (scores, scores)
    )
    turns = pd.DataFrame({"dialogue": "d", "text": "Yes", "label": [*"abc" * 10, *[""] * 2970]})
    chooser = Chooser(Dataset(turns.assign(turn=turns.index)).coding(), lambda rows: guesser)
    picks = chooser.advise(turns["label"], (turns["label"] != "").to_numpy(), 60).queue
    is_close = np.abs(scores[:, 2] - scores[:, :2].max(axis=1)) < 0.1
    assert is_close[picks].mean() > 0.4 > 8 * is_close.mean()
    assert np.median(np.diff(np.sort(scores))[picks, -1]) < 0.05


def test_with_no_codes_it_avoids_repeats_and_follows_the_definitions(cli, samples, tmp_path):
    odd = "My goldfish died and we buried him in the garden"
    texts = [*samples["text"][:300], odd, *["Okay.", "Okay. ", "okay."] * 100]
    (tmp_path / "book.yaml").write_text("schemes:\n  label:\n    codes:\n      pets: About a dead pet, like a goldfish")
    rows, _ = choose(cli, pd.DataFrame({"dialogue": "d", "text": texts}), 20, "--codebook", "book.yaml")
    assert 300 in rows.tolist()
    assert (rows > 300).sum() <= 1


def test_a_tiny_corpus_is_drawn_whole(cli):
    rows, _ = choose(cli, pd.DataFrame({"dialogue": "d", "text": ["Yes", "Yes", "Yes"]}), 5)
    assert sorted(rows) == [0, 1, 2]


def test_close_calls_are_told_from_typical_examples():
    scores = np.random.default_rng(0).normal(size=(3000, 4))
    margins = np.diff(np.sort(scores, axis=1))[:, -1]
    assert are_hard(scores[margins < 0.5][:200], scores, np.full(4, 50))
    assert not are_hard(scores[:200], scores, np.full(4, 50))
