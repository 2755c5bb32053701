import asyncio
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from trained import SESSION, fitted, lessons, put, stored

import dialact
from dialact.cli.views.review import ReviewScreen
from dialact.coding.reviewing.sitting import Sitting, open_review
from dialact.coding.sample import Draw
from dialact.data.dataset import Dataset
from dialact.features.corpus import Corpus
from dialact.formats.options import ReadOptions


def partly_coded():
    turns = dialact.as_turn_table(lessons())
    return turns.assign(label=turns["label"].where(turns.index % 5 < 2, ""))


def name_of(turns, row):
    return f"{turns['dialogue'][row]}:{turns['turn'][row]}"


def total(found):
    listed = sum(example["push"] for example in found["examples"])
    return listed + found["other_examples"] + found["pseudo_labelled_and_intercept"]


@pytest.mark.parametrize("kind", ["self-trained", "shots", "multi-label"])
def test_the_pushes_add_up_to_the_score_of_the_ridge(kind, monkeypatch):
    turns = partly_coded()
    if kind == "self-trained":  # and too many for their features to be kept
        monkeypatch.setattr("dialact.coding.asking.explain._MOST_KEPT", 50)
        monkeypatch.setattr("dialact.features.blocks._ROWS_AT_ONCE", 32)
    if kind == "multi-label":
        turns["label"] = turns["label"].mask((turns["label"] != "") & (turns["text"].str.len() > 60), "long|none")
    dialact.train(turns, shots=4 if kind == "shots" else None, score=False)
    model = dialact.load()
    ridge = model.method.scorer
    assert ridge.aims.pseudo_labelled.any() == (kind != "multi-label")
    for row in np.flatnonzero(turns["role"] == "student")[[2, 30]]:
        found = dialact.explain(turns, name_of(turns, row), model)
        scores = pd.Series(
            ridge.features.times(Corpus(Dataset(turns)), np.array([row]), ridge.coefficients)[0], model.manifest.codes
        )
        lead = scores[found["leader"]] - scores[found["runner_up"]]
        assert found["exact"] and found["learnt"] == (20 if kind == "shots" else (turns["label"] != "").sum())
        assert [total(found), sum(found["parts"].values()), found["score"]] == pytest.approx([lead] * 3, abs=1e-3)
        assert found["code"] == model.predict(turns)[row]
        assert found["probabilities"] == pytest.approx(model.predict_proba(turns).loc[row].to_dict(), abs=1e-4)
        for example in found["examples"]:
            assert example["towards"] in example["code"] and (example["push"] > 0) == (
                example["towards"] == found["leader"]
            )


def test_more_data_and_other_names_leave_it_exact_but_a_changed_code_does_not():
    turns = dialact.as_turn_table(pd.concat([lessons(3, 1), lessons().assign(dialogue=lambda t: t["dialogue"] + "!")]))
    name = name_of(turns, np.flatnonzero(turns["role"] == "student")[3])
    assert dialact.explain(turns, name, fitted())["exact"]
    turns.loc[turns.index[turns["label"] == "none"][-1], "label"] = "making a claim"
    found = dialact.explain(turns, name, fitted())
    assert not found["exact"] and "only the nearest" in found["note"] and "similarity" in found["examples"][0]


def test_without_the_coded_files_it_says_so_and_with_them_it_is_exact(cli):
    stored()
    alone = cli("explain", SESSION, "--turn", "new_session:3", "--json").json()
    assert alone["examples"] == [] and "name the coded files" in alone["note"]
    assert "name the coded files" in " ".join(cli("explain", SESSION, "--turn", 3).out.split())
    shown = cli("explain", SESSION, put("coded.csv", lessons()), "--turn", "new_session:3").out
    assert "pseudo-labelled turns and the intercept" in shown and f"{alone['score']:+.2f}" in shown
    assert "it codes student turns" in cli("explain", SESSION, "--turn", 1, code=2).err


def test_another_method_gives_the_nearest_turns_and_says_so():
    turns = partly_coded()
    row = np.flatnonzero(turns["label"] == "providing evidence")[0]
    found = dialact.explain(turns, name_of(turns, row), dialact.fit(turns, method="prototype", score=False))
    assert not found["exact"] and "prototype" in found["note"] and "parts" not in found
    assert found["examples"] and name_of(turns, row) not in [
        name_of(pd.DataFrame([own]), 0) for own in found["examples"]
    ]


def test_a_study_explains_as_files_do(cli):
    turns = partly_coded()
    study = dialact.Study.init()
    study.ingest(put("turns.csv", turns))
    study.train(score=False)
    name = name_of(turns, np.flatnonzero(turns["role"] == "student")[5])
    found, in_files = (cli("explain", *paths, "--turn", name, "--json").json() for paths in ([], ["turns.csv"]))
    assert found["exact"] and total(found) == pytest.approx(in_files["score"], abs=1e-3)
    assert [own["text"] for own in found["examples"]] == [own["text"] for own in in_files["examples"]]


@pytest.mark.parametrize("strategy", ["informative", "suspect"])
def test_a_key_in_review_says_why_unless_the_review_is_blind(strategy):
    async def drive(screen):
        async with screen.run_test(size=(80, 30)) as pilot:
            await pilot.press("!")
            await pilot.pause()
            return "\n".join(strip.text for strip in screen.screen._compositor.render_strips())

    coding = Dataset(partly_coded()).coding()
    with open_review(coding, Sitting(Path("answers.csv"), strategy), Draw(), ReadOptions()) as review:
        shown, hints = asyncio.run(drive(ReviewScreen(review))), review.hints()
        if strategy == "suspect":
            assert review.blind and "(+)" not in shown
            return
        reasons = review.reasons(hints)
    assert f"Why {max(hints.suggestion, key=hints.suggestion.get)} (+)" in shown and "neighbours" in shown
    assert "! why" in shown
    assert all(coding.human[row] == code and f"{push:+.2f}" in shown for row, code, push in reasons.examples)
