from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from trained import fitted, lessons, with_teachers

import dialact
from dialact.data.dataset import Dataset
from dialact.features.corpus import Corpus
from dialact.formats.opening import open_coding, open_dataset
from dialact.methods.calibrated import with_marks
from dialact.modelling.examples import find_examples


def bare(turns):
    return turns.assign(text=turns["text"].str.replace(r"[^\w\s']", "", regex=True).str.lower())


def without_marks(model):
    plain = replace(model)
    plain.method = replace(model.method, marks=None)
    return plain


def test_questions_are_found_in_a_lesson_without_punctuation():
    dialact.train(with_teachers(lessons(0, 9)), label_column="teacher_move", shots=15, score=False)
    model, turns = dialact.load(), with_teachers(lessons(9, 3))
    asked, lesson = turns["teacher_move"] != "", bare(turns.drop(columns="teacher_move"))
    restored, plain = (
        (own.predict(lesson) == turns["teacher_move"])[asked].mean() for own in (model, without_marks(model))
    )
    assert restored > plain + 0.03
    reading = model.method.readings(Corpus(Dataset(dialact.as_turn_table(lesson))))[0][0]
    found, true = (pd.Series(texts).str.contains("?", regex=False) for texts in (reading.written, turns["text"]))
    assert (found == true)[asked].mean() > 0.75
    assert dialact.label(lesson, model)["text"].equals(lesson["text"])
    assert model.predict_proba(lesson)[asked].sum(axis=1).to_numpy() == pytest.approx(1)


def test_each_dialogue_is_judged_by_itself():
    model, marked, plain = fitted("teacher_move"), lessons(3, 1), bare(lessons(4, 1))
    together = model.predict_proba(pd.concat([marked, plain], ignore_index=True))
    apart = pd.concat([without_marks(model).predict_proba(marked), model.predict_proba(plain)])
    assert np.allclose(together, apart, equal_nan=True)


def test_a_model_that_learnt_from_bare_talk_takes_it_as_it_is():
    turns = with_teachers(lessons())
    mixed = pd.concat([bare(turns).query("dialogue == dialogue[0]"), turns.query("dialogue != dialogue[0]")])
    assert dialact.fit(mixed, label_column="teacher_move", score=False).method.marks is None


def test_uncoded_lessons_without_punctuation_get_their_marks_before_they_are_learnt_from():
    marked, written = with_teachers(lessons(0, 6)), lessons(6, 6).assign(teacher_move="")
    alone, task = (
        find_examples(open_coding(turns, dialact.ReadOptions(label_column="teacher_move"))).task(None, 0)
        for turns in (marked, pd.concat([marked, bare(written)], ignore_index=True))
    )
    restored, marks = with_marks(task)
    assert np.array_equal(marks.weights, with_marks(alone)[1].weights)  # they say nothing of questions
    texts = pd.Series(restored.corpus.written)
    assert texts[: len(marked)].tolist() == marked["text"].tolist()
    agrees = texts[len(marked) :].str.endswith("?").to_numpy() == written["text"].str.endswith("?")
    assert agrees[written["role"] == "teacher"].mean() > 0.7
    assert task.corpus.written[len(marked) :].tolist() == bare(written)["text"].tolist()


def test_new_marks_change_nobodys_role():
    leader = ("Kim", "now we turn to the next page of the book")
    turns = pd.DataFrame([leader, ("S1", "is it this one"), leader, ("Lee", "yes")] * 8, columns=["speaker", "text"])
    corpus = Corpus(open_dataset(turns, dialact.ReadOptions()))
    asked = corpus.rewritten(np.array([1]), ["Is it this one?"])  # so Kim no longer asks most
    assert asked.roles.tolist() == ["teacher", "student"] * 16
