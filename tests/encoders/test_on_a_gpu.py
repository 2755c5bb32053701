"""The real GPU path. These are skipped on a machine without one."""

import numpy as np
import pytest
from trained import lessons

import dialact
from dialact.encoders.device import Devices
from dialact.encoders.prompts import in_context
from dialact.encoders.registry import SMOLLM, find_encoders
from dialact.encoders.runtimes import runtime
from dialact.modelling.finetune import finetune

GPU = Devices("auto").heavy
pytestmark = pytest.mark.skipif(GPU == "cpu", reason="needs a GPU")

RECIPES = [
    ("linear", {}),
    ("linear", {"encoder": "accurate"}),
    ("transformer", {}),
    ("distilled", {}),
    ("lstm-crf", {}),
    ("sscon", {"lm": SMOLLM}),
]


def chances(labelled):
    return labelled.filter(like="label_p_").dropna().to_numpy(float)


@pytest.mark.parametrize("encoder", find_encoders("accurate"), ids=lambda encoder: encoder.kind)
def test_vectors_are_those_of_the_cpu(encoder):
    texts = lessons(0, 1)["text"].tolist()
    if encoder.kind == "causal":
        texts = [in_context(before, text, True) for before, text in zip(texts, texts[1:], strict=False)]
    on_cpu, on_gpu = (runtime(encoder, device).encode(texts, lambda steps: None) for device in ("cpu", GPU))
    on_cpu, on_gpu = on_cpu - on_cpu.mean(axis=0), on_gpu - on_cpu.mean(axis=0)
    assert np.mean((on_cpu * on_gpu).sum(axis=1) / np.prod(np.linalg.norm([on_cpu, on_gpu], axis=2), axis=0)) > 0.95


@pytest.mark.parametrize(("method", "settings"), RECIPES)
def test_a_model_from_a_gpu_labels_on_either_device(method, settings):
    dialact.train(lessons(), method=method, settings=settings, device=GPU, score=False)
    model = dialact.load()
    unseen = lessons(3, 2)
    on_cpu, on_gpu = (dialact.label(unseen.assign(label=""), model, device=device) for device in ("cpu", GPU))
    coded = unseen["label"] != ""
    assert (on_cpu["label"] == on_gpu["label"])[coded].mean() > 0.9
    assert (on_gpu["label"] == unseen["label"])[coded].mean() > unseen["label"][coded].value_counts(True).max()


@pytest.mark.parametrize(("method", "settings"), RECIPES[:3])
def test_other_dialogues_change_nothing(method, settings, monkeypatch):
    monkeypatch.setattr("dialact.encoders.vector_cache._fetch", lambda keys: {})
    model = dialact.fit(lessons(), method=method, settings=settings, device=GPU, score=False)
    alone, together = (
        chances(dialact.label(lessons(3, count), model, probabilities=True, device=GPU)) for count in (1, 9)
    )
    assert together[: len(alone)] == pytest.approx(alone, abs=2e-4)


def test_the_same_seed_gives_the_same_network():
    models = [dialact.fit(lessons(), method="transformer", device=GPU, score=False) for _ in range(2)]
    first, second = (chances(dialact.label(lessons(3, 1), one, probabilities=True, device=GPU)) for one in models)
    assert first == pytest.approx(second, abs=2e-4)


def test_finetune_learns():
    _, adapted = finetune(lessons(0, 9), lm=SMOLLM, epochs=1, device=GPU)
    assert adapted.perplexity_after < adapted.perplexity_before
