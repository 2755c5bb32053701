"""The transformer's size and schedule."""

from dataclasses import dataclass

from dialact.methods.protocol import Settings

_EPOCHS, _EPOCHS_IF_FEW, _ENOUGH_EXAMPLES = 4, 12, 4000


@dataclass(frozen=True)
class TransformerSettings(Settings):
    layers: int = 3
    epochs: int | None = None
    most_examples: int = 48_000  # over all epochs; this bounds the time
    learning_rate: float = 3e-4
    most_seconds: float | None = None  # to train for

    def examples_from(self, turns: int) -> int:
        """How many to show, over all epochs. Four epochs of a few turns would be too few steps to learn anything."""
        usual = max(_EPOCHS * turns, min(_EPOCHS_IF_FEW * turns, _ENOUGH_EXAMPLES))
        return min(self.most_examples, self.epochs * turns if self.epochs else usual)
