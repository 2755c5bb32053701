import numpy as np
import pandas as pd
import pytest
from trained import lessons, put, stored

import dialact
from dialact.data.dataset import Dataset
from dialact.features.corpus import Corpus
from dialact.features.style import departures

OTHER = ["Yo creo que son doce porque hay tres grupos.", "我觉得是六", "Das verstehe ich leider nicht", "Sí."]


def with_other_languages(turns, every):
    rows = turns.index[turns["role"] == "student"][::every]
    turns.loc[rows, "text"] = [OTHER[number % len(OTHER)] for number in range(len(rows))]
    return turns, rows


def test_a_bilingual_lesson_gets_an_encoder_for_both_languages(cli):
    put("in.csv", with_other_languages(lessons(0, 1), 4)[0])
    trained = cli("train", "in.csv", "--no-score", "--json")
    assert trained.json()["settings"]["encoder"] == "multilingual" and "not all in English" in trained.err
    assert "Warning" not in cli("label", "in.csv").err


def test_turns_that_an_english_model_cannot_read_are_named(cli):
    turns, rows = with_other_languages(lessons(0, 1), 10)
    put("in.csv", turns)
    for result in (cli("train", "in.csv", "--no-score", "--encoder", "fast"), cli("label", "in.csv")):
        assert f"found {len(rows)} turns" in result.err
        assert all(f"{turns['dialogue'][row]}:{row + 1}" in result.err for row in rows[:5])


def test_ordinary_lessons_raise_no_alarm(cli, samples):
    stored()
    odd = ["Dividend, divisor, quotient.", "Bom ba da bom bom.", "José?", "Xiomara Nguyen Okafor", "π r²", "α + β"]
    odd += ["θ = 2πr sinθ", "Zach... Bomp ba da bomp bomp."]
    odd += ["X²+Y²=R²", "⅓ ⅔", "Mr. Ormsby, whoo-hoo.", "Joey did formulating [inaudible].", "Okie dokie artichokey."]
    samples.loc[samples.index[samples["role"] == "student"][: len(odd)], "text"] = odd
    assert "Warning" not in cli("label", put("in.csv", samples)).err


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda texts: texts.str.replace(r"[^\w\s']", "", regex=True).str.lower(), "next to no punctuation"),
        (lambda texts: (texts + " ") * 6, "3 times longer"),
    ],
)
def test_a_lesson_unlike_those_learnt_is_named_and_coded(cli, change, said):
    stored()
    usual, unlike = lessons(3, 1), lessons(4, 1)
    result = cli("label", put("in.csv", pd.concat([usual, unlike.assign(text=change(unlike["text"]))])))
    assert said in result.err and unlike["dialogue"][0] in result.err and usual["dialogue"][0] not in result.err
    assert (result.table()["label_predicted"] != "").any()


@pytest.mark.parametrize("speaker", ["", "Ida"])
def test_a_lesson_with_no_change_of_speaker_is_named(cli, speaker):
    stored()
    result = cli("label", put("in.csv", lessons(3, 1).assign(speaker=speaker, label="")))
    assert "next to no change of speaker" in result.err and (result.table()["label"] != "").any()


def test_a_few_dozen_wordy_turns_are_no_change_of_unit():
    corpus = Corpus(Dataset(dialact.as_turn_table(pd.DataFrame({"text": ["so " * 4, "so " * 64] * 200}))))
    learnt = {"punctuated": 0, "questions": 0, "log_words": np.log(16 / 4)}
    assert not departures(learnt, corpus, np.arange(32))
    assert "longer" in str(departures(learnt, corpus, np.arange(400)))


def test_lost_question_marks_are_noticed(cli):
    stored(scheme="teacher_move")
    turns = lessons(3, 2).drop(columns="label")
    put("in.csv", turns.assign(text=turns["text"].str.replace("?", ".")))
    assert "no question marks" in cli("label", "in.csv").err
