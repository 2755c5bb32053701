"""The transformer in torch: its training, and its scores on a GPU."""

import time
from collections.abc import Iterator

import numpy as np
import torch
from torch.nn import functional

from dialact import progress
from dialact.data.table import Rows
from dialact.encoders.batches import equal_lengths
from dialact.encoders.precision import half_precision
from dialact.encoders.registry import Encoder, Vectors
from dialact.encoders.torch_runtimes import load_bert
from dialact.features.space import Features
from dialact.methods.protocol import Task
from dialact.methods.transformer.curriculum import Curriculum
from dialact.methods.transformer.input import MARKS, Tokenise, is_own, padded, read_in_context
from dialact.methods.transformer.settings import TransformerSettings

_BATCH = 32
_BATCHES_SORTED_TOGETHER = 12


class TunedNetwork(torch.nn.Module):
    def __init__(self, encoder: Encoder, structure: int, codes: int) -> None:
        super().__init__()
        # Dropout costs a CPU a third of its time, and does little in so few epochs.
        without_dropout = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
        self.bert = load_bert(encoder, attn_implementation="eager", **without_dropout)  # the quickest on short turns
        # Frozen, the word table costs no updates, and cannot show which words the transcripts used.
        self.bert.embeddings.word_embeddings.requires_grad_(False)
        width = self.bert.config.hidden_size
        self.marks = torch.nn.Embedding(MARKS, width)
        torch.nn.init.normal_(self.marks.weight, std=0.01)
        self.head = torch.nn.Linear(2 * width + structure, codes)

    def forward(self, batch: np.ndarray, structure: np.ndarray) -> torch.Tensor:
        device = self.head.weight.device
        ids, marks, real = torch.from_numpy(batch).to(device)
        words = self.bert.embeddings.word_embeddings(ids) + self.marks(marks)
        with half_precision(device.type, on_cpu_too=self.training):
            states = self.bert(inputs_embeds=words, attention_mask=real).last_hidden_state.float()
        own = (is_own(marks) * real).unsqueeze(-1)
        pooled = (states * own).sum(dim=1) / own.sum(dim=1)
        scaled = torch.from_numpy(structure).to(device) * structure.shape[1] ** 0.5
        return self.head(torch.cat([states[:, 0], pooled, scaled], dim=1))


class OnTorch:
    def __init__(self, encoder: Encoder, weights: dict[str, Vectors], structure: int, device: str) -> None:
        self._network = TunedNetwork(encoder, structure, len(weights["head.bias"]))
        self._network.load_state_dict({name: torch.tensor(value) for name, value in weights.items()}, strict=False)
        self._network.to(device).eval()

    def scores(self, inputs: list[np.ndarray], structure: Vectors, advance: progress.Advance) -> Vectors:
        scores = np.empty((len(inputs), self._network.head.out_features), dtype=np.float32)
        with torch.inference_mode():
            for batch, _ in equal_lengths([one[0] for one in inputs], 8192):
                scores[batch] = self._network(padded([inputs[at] for at in batch]), structure[batch]).cpu().numpy()
                advance(len(batch))
        return scores


def learn(
    task: Task, shown: Curriculum, encoder: Encoder, features: Features, tokens: Tokenise, settings: TransformerSettings
) -> dict[str, Vectors]:
    """The weights that training changed, by name."""
    device, deadline = task.corpus.devices.heavy, time.monotonic() + (settings.most_seconds or np.inf)
    used, drawn = np.unique(shown.order, return_inverse=True)
    inputs = read_in_context(task.corpus, shown.rows[used], tokens)
    structure = features.transform(task.corpus, shown.rows[used])
    targets = torch.from_numpy(shown.targets[used].astype(np.float32)).to(device)

    network = _start(encoder, features, task).to(device)
    batches = list(_batches(drawn, np.array([one.shape[1] for one in inputs]), np.random.default_rng(task.seed)))
    learnt = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(learnt, settings.learning_rate, fused=True)
    loss = functional.binary_cross_entropy_with_logits if task.multi_label else functional.cross_entropy
    with progress.bar("Fine-tuning", len(batches)) as advance:
        for step, (batch, left) in enumerate(zip(batches, _shares_left(len(batches), deadline), strict=False)):
            optimiser.param_groups[0]["lr"] = settings.learning_rate * min((step + 1) / (0.05 * len(batches)), left)
            loss(network(padded([inputs[at] for at in batch]), structure[batch]), targets[batch]).backward()
            torch.nn.utils.clip_grad_norm_(learnt, 1.0)
            optimiser.step()
            optimiser.zero_grad()
            advance(1)
    network.head.bias.data += torch.from_numpy(shown.shift).float().to(device)
    return {name: value.numpy(force=True) for name, value in network.named_parameters() if value.requires_grad}


def _shares_left(steps: int, deadline: float) -> Iterator[float]:
    """Of the steps or, once the deadline is the nearer end, of the time. So a run that is cut short still settles."""
    start = time.monotonic()
    yield 1.0
    for step in range(1, steps):
        if (of_time := 1 - (time.monotonic() - start) / max(deadline - start, 1e-9)) <= 0:
            progress.note(f"Time ran out after {step:,} of {steps:,} steps.")
            return
        yield min(1 - step / steps, 4 * of_time)


def _start(encoder: Encoder, features: Features, task: Task) -> TunedNetwork:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(task.seed)
        network = TunedNetwork(encoder, len(features.mean), len(task.codes))
    # Signs and rare echoes come in loud, so chance weights on them would drown what is learnt.
    network.head.weight.data[:, -len(features.mean) :] = 0
    return network


def _batches(drawn: Rows, lengths: Rows, random: np.random.Generator) -> Iterator[Rows]:
    """Batches of similar length, so that little is padding."""
    together = _BATCH * _BATCHES_SORTED_TOGETHER
    for start in range(0, len(drawn), together):
        some = drawn[start : start + together]
        batches = np.array_split(some[np.argsort(lengths[some], kind="stable")], -(-len(some) // _BATCH))
        yield from (batches[at] for at in random.permutation(len(batches)))
