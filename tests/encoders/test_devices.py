"""The choice of a device, with a stand-in for what torch reports. Nothing here runs on a GPU."""

import logging
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from trained import SESSION, lessons, stored

import dialact
from dialact.data.dataset import Dataset
from dialact.encoders import device
from dialact.encoders.registry import Encoder
from dialact.features import corpus
from dialact.formats.read import as_turn_table


@pytest.fixture
def machine(monkeypatch):
    def having(gpu):
        cuda, mps = (SimpleNamespace(is_available=lambda name=name: name == gpu) for name in ("cuda", "mps"))
        monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(cuda=cuda, backends=SimpleNamespace(mps=mps)))

    monkeypatch.setattr(device, "_may_have", lambda gpu: True)
    return having


@pytest.mark.parametrize(
    ("gpu", "wanted", "expected", "said"),
    [
        ("cuda", "auto", ["cpu", "cuda", "cuda"], ["Computing on a CUDA GPU."]),
        ("mps", "auto", ["cpu", "mps", "mps"], ["Computing on Apple's GPU (mps)."]),
        (None, "auto", ["cpu"] * 3, ["Computing on the CPU, as no GPU was found."]),
        ("mps", "mps", ["mps"] * 3, ["Computing on Apple's GPU (mps)."]),
        ("cuda", "cpu", ["cpu"] * 3, []),
    ],
)
def test_a_gpu_is_used_where_it_pays(machine, monkeypatch, caplog, gpu, wanted, expected, said):
    used, turns = [], Dataset(as_turn_table(lessons(0, 1)))

    def runtime(encoder, on):
        used.append(on)
        return SimpleNamespace(encode=lambda texts, advance: np.zeros((len(texts), 2)))

    machine(gpu)
    monkeypatch.setattr(corpus, "runtime", runtime)
    with caplog.at_level(logging.INFO, "dialact"):
        talk = corpus.Corpus(turns, wanted)
        for kind in ("bert", "causal", "sentence"):
            talk.encode(Encoder(f"stand-in {gpu} {wanted}", "", kind), np.arange(3))
    assert (used, caplog.messages) == (expected, said)


@pytest.mark.parametrize("options", [{}, {"settings": {"encoder": "accurate"}}, {"method": "transformer"}])
def test_labelling_never_asks_torch_even_where_there_is_a_driver(options, machine, monkeypatch, cli):
    dialact.train(lessons(0, 1), device="cpu", score=False, **options)
    monkeypatch.setitem(sys.modules, "torch", None)  # so that importing it fails
    assert "Computing on" not in cli("label", SESSION).err


def test_a_gpu_that_is_not_there_is_refused(machine, cli):
    stored()
    machine("cuda")
    assert "Use --device cpu" in cli("label", SESSION, "--device", "mps", code=2).err
