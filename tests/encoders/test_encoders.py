import sqlite3

import numpy as np
import pandas as pd
import pytest
from conftest import SAMPLES

import dialact
from dialact.data.dataset import Dataset
from dialact.encoders import vector_cache
from dialact.encoders.pretrained import locate
from dialact.encoders.prompts import in_context
from dialact.encoders.registry import find_encoder
from dialact.encoders.runtimes import on_cpu, runtime
from dialact.encoders.torch_runtimes import TorchEncoder
from dialact.features import corpus
from dialact.features.corpus import Corpus
from dialact.features.language import mostly_english, plainly_not_english
from dialact.features.text import natural, words
from dialact.features.words import Words

SPANISH = {
    "pregunta": [
        "¿Por qué hay que sumar los dos números?",
        "¿Cuánto mide el lado más corto?",
        "¿Puede repetir la última parte, por favor?",
        "¿Dónde escribimos el resultado?",
        "¿Cómo sabes que es un cuadrado?",
    ],
    "respuesta": [
        "El lado mide siete centímetros.",
        "Son doce manzanas en total.",
        "Lo escribimos debajo de la tabla.",
        "Tiene cuatro ángulos rectos.",
        "La mitad de veinte es diez.",
    ],
}
SPANISH_TURNS = pd.DataFrame(
    [(text, code) for pair in zip(*SPANISH.values(), strict=True) for text, code in zip(pair, SPANISH, strict=True)],
    columns=["text", "label"],
)


def quietly(steps):
    pass


def cosines(left, right):
    return (left * right).sum(axis=1) / np.linalg.norm(left, axis=1) / np.linalg.norm(right, axis=1)


def test_onnx_matches_transformers_and_ignores_batch_mates(samples):
    texts, encoder = [*samples["text"][:200], "", "word " * 900], find_encoder("fast")
    vectors = runtime(encoder, "cpu").encode(texts, quietly)
    assert cosines(vectors, TorchEncoder(encoder, "cpu").encode(texts, quietly)).min() > 0.99
    alone = np.vstack([runtime(encoder, "cpu").encode([text], quietly) for text in texts[:40]])
    assert np.array_equal(alone, vectors[:40])


def test_a_model_gives_the_same_codes_on_the_other_runtime(samples, monkeypatch, tmp_path):
    model = dialact.train(samples, shots=30, score=False)
    on_onnx = dialact.label(samples, model)["label_predicted"]
    monkeypatch.setenv("DIALACT_HOME", str(tmp_path / "no cached vectors"))
    monkeypatch.setattr(corpus, "runtime", TorchEncoder)
    on_torch = dialact.label(samples, model)["label_predicted"]
    assert (on_onnx == on_torch)[on_onnx != ""].mean() >= 0.98


def test_the_accurate_encoder(cli, samples):
    samples.head(150).to_csv("in.csv", index=False)
    manifest = cli("train", "in.csv", "--encoder", "accurate", "--json").json()
    assert [encoder["kind"] for encoder in manifest["encoders"]] == ["bert", "causal"]
    assert manifest["scores"]["accuracy"] > manifest["scores"]["majority"]["accuracy"]
    encoder, said = find_encoder("accurate"), samples["text"][:12].tolist()
    texts = [in_context(before, text, True) for before, text in zip(said, said[1:], strict=False)]
    vectors, exact = runtime(encoder, "cpu").encode(texts, quietly), TorchEncoder(encoder, "cpu").encode(texts, quietly)
    assert cosines(vectors - exact.mean(axis=0), exact - exact.mean(axis=0)).min() > 0.9
    assert np.array_equal(runtime(encoder, "cpu").encode(texts[3:4], quietly)[0], vectors[3])


def test_a_causal_vector_is_the_turns_mean_its_last_state_and_the_mean_of_the_turn_before():
    import torch
    from transformers import AutoModel, AutoTokenizer

    encoder = find_encoder("accurate")
    folder = locate(encoder.model)[0]
    split = AutoTokenizer.from_pretrained(folder)
    opening, before, own = (
        split(part)["input_ids"] for part in ("A conversation.\n", '"Why?"\nReply: "', 'It is even."')
    )
    with torch.no_grad():
        model = AutoModel.from_pretrained(folder, dtype=torch.float32)
        states = model(torch.tensor([opening + before + own]), output_hidden_states=True).hidden_states[encoder.layers][
            0
        ]
    expected = torch.cat([states[-len(own) :].mean(0), states[-1], states[len(opening) : -len(own)].mean(0)])
    vector = TorchEncoder(encoder, "cpu").encode([in_context("Why?", "It is even.", True)], quietly)[0]
    assert vector == pytest.approx(expected.numpy(), abs=0.01)


@pytest.mark.parametrize("name", ["fast", "accurate"])
def test_half_precision_as_on_a_gpu_hardly_moves_the_vectors(name, samples, monkeypatch):
    said = samples["text"][:6].tolist()
    texts, encoder = [in_context("Why?", text, True) for text in said], TorchEncoder(find_encoder(name), "cpu")
    exact = encoder.encode(texts, quietly)
    monkeypatch.setattr("dialact.encoders.precision._has_bfloat16", lambda *given: True)
    half = encoder.encode(texts, quietly)
    assert (
        not np.array_equal(half, exact) and cosines(half - exact.mean(axis=0), exact - exact.mean(axis=0)).min() > 0.98
    )


def test_any_sentence_transformers_model(cli):
    SPANISH_TURNS.to_csv("in.csv", index=False)
    manifest = cli("train", "in.csv", "--encoder", "sentence-transformers/all-MiniLM-L6-v2", "--json").json()
    assert manifest["encoders"][0]["kind"] == "sentence" and len(manifest["encoders"][0]["revision"]) == 40
    assert cli("label", "in.csv").table()["label_predicted"].tolist() == SPANISH_TURNS["label"].tolist()


def test_a_transformer_model_serves_as_an_encoder(cli, samples):
    samples.head(120).to_csv("in.csv", index=False)
    assert cli("train", "in.csv", "--method", "transformer", "--name", "big", "--no-score", "--json").json()[
        "derived_from_corpus"
    ]
    encoder, texts = find_encoder("big"), samples["text"][:20].tolist()
    assert (
        cosines(
            runtime(encoder, "cpu").encode(texts, quietly), TorchEncoder(encoder, "cpu").encode(texts, quietly)
        ).min()
        > 0.99
    )
    assert cli("train", "in.csv", "--encoder", "big", "--name", "small", "--json").json()["scores"]["accuracy"] > 0.5
    assert "only models of --method transformer" in cli("train", "in.csv", "--encoder", "small", code=2).err
    cli("models", "remove", "big")
    on_cpu.cache_clear()
    cli("cache", "clear")
    assert "dialact models import" in cli("label", SAMPLES / "new_session.txt", code=2).err


def test_other_languages(cli, samples):
    SPANISH_TURNS.to_csv("clase.csv", index=False)
    SPANISH_TURNS[["text"]].to_csv("new.csv", index=False)
    dialact.train(samples[["dialogue", "text", "label"]], shots=5, score=False)
    assert "--encoder multilingual" in cli("label", "new.csv", code=2).err
    assert "multilingual encoder is used" in cli("train", "clase.csv").err
    new = cli("label", "-", stdin="Ana: ¿Qué página es?\nLuis: Es la página nueve.\n").table()
    assert new["label"].tolist() == ["pregunta", "respuesta"]


def test_english_is_told_from_other_languages(samples):
    assert all(
        mostly_english(lesson) and not plainly_not_english(lesson) for _, lesson in samples.groupby("dialogue")["text"]
    )
    for talk in (
        ["Was ist die Hälfte von zwölf?", "Ich glaube, das ist sechs, weil wir so rechnen müssen."],
        ["Wat is de helft van twaalf?", "Ik denk dat het zes is, want we delen door twee."],
        ["十二的一半是多少？", "我觉得是六，因为要除以二。"],
    ):
        assert not mostly_english(talk)
    assert not plainly_not_english(["12", "Seven eighths", "x squared"])


def test_tokenised_spacing_is_undone():
    assert natural("I don ’ t know , do  you ? It 's ( 5 % ) .") == "I don't know, do you? It's (5%)."
    assert natural("the pupils' turn") == "the pupils' turn"


def test_word_overlap_equals_brute_force(samples):
    texts = Corpus(Dataset(dialact.as_turn_table(samples)))
    rows, others = np.arange(300), np.arange(1, 301)
    own, _ = Words(texts, np.arange(301)).shared(rows, others)
    sets = [set(words(text)) - {"?"} for text in texts.texts(np.arange(301))]
    assert own == pytest.approx([len(a & b) / max(len(a), 1) for a, b in zip(sets, sets[1:], strict=False)])


def test_the_cache_saves_work_and_stays_bounded(monkeypatch, tmp_path):
    monkeypatch.setenv("DIALACT_HOME", str(tmp_path))
    monkeypatch.setattr(vector_cache, "MOST_BYTES", 1_000_000)
    encoded = []

    def encode(texts):
        encoded.extend(texts)
        return np.array([[len(text)] * 384 for text in texts])

    assert vector_cache.cached_vectors("a", ["x", "yy", "x"], encode)[:, 0].tolist() == [1, 2, 1]
    vector_cache.cached_vectors("a", ["yy", "zzz"], encode)
    vector_cache.cached_vectors("b", ["yy"], encode)
    assert encoded == ["x", "yy", "zzz", "yy"]
    for start in range(0, 8000, 200):
        vector_cache.cached_vectors("a", [str(number) for number in range(start, start + 200)], encode)
    path = tmp_path / "cache" / "embeddings.sqlite"
    assert path.stat().st_size < 1_500_000
    assert sqlite3.connect(path).execute("SELECT COUNT(*) FROM checked").fetchone()[0] > 500
    path.write_bytes(b"damaged" * 1000)
    assert vector_cache.cached_vectors("a", ["x"], encode)[0, 0] == 1
