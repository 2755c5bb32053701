"""The registry of methods. Each is imported only when it is used."""

from collections.abc import Mapping
from dataclasses import fields, replace
from importlib import import_module
from typing import TYPE_CHECKING, Any

from dialact.errors import InputError, choices

if TYPE_CHECKING:
    from dialact.methods.protocol import Method

METHODS = {
    "linear": "linear.method:Linear",
    "transformer": "transformer.method:Transformer",
    "distilled": "transformer.distilled:Distilled",
    "sscon": "sscon.method:SSCon",
    "xgboost": "sscon.baselines:XGBoost",
    "self-training": "sscon.baselines:SelfTraining",
    "prototype": "sscon.baselines:Prototype",
    "crf": "sequence.crf:Crf",
    "lstm-crf": "sequence.lstm_crf:LstmCrf",
}


def method_class(name: str) -> "type[Method]":
    if name not in METHODS:
        raise InputError(f"There is no method {name!r}. {choices(name, METHODS)}")
    module, class_name = METHODS[name].split(":")
    return getattr(import_module(f"dialact.methods.{module}"), class_name)


def method_settings(name: str, changes: Mapping[str, Any]) -> Any:
    """A method's settings: the preset named by `changes["preset"]`, else the default, with the other changes made."""
    presets, changes = method_class(name).presets, dict(changes)
    preset = changes.pop("preset", "default")
    if preset not in presets:
        others = ", ".join(other for other in METHODS if preset in method_class(other).presets)
        remedy = f"Leave it out, or use a --method that has it: {others}." if others else choices(preset, presets)
        raise InputError(f"The method {name} has no preset {preset!r}. {remedy}")
    for unknown in changes.keys() - {field.name for field in fields(presets[preset])}:
        raise InputError(
            f"--{unknown.replace('_', '-')} does not apply to the method {name}. Leave it out, or change --method."
        )
    return replace(presets[preset], **changes)
