"""A trained model: its components, and what users and evaluations need to know about it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from kinact.recognition.convolution import ConvolutionNetwork
from kinact.recognition.detector import DEFAULT_SENSITIVITY, Component
from kinact.recognition.matching.component import TaughtGestures, migrate_format_2
from kinact.recognition.model_file import read_model_file, write_model_file
from kinact.recognition.network import WindowNetworks
from kinact.recognition.provenance import TrainingSource
from kinact.recognition.schema import MAX_GESTURES, Field, pack_array
from kinact.skeleton import Layout, Recording
from kinact.utils.names import normalize_name

_SHIPPED_FILENAMES = {"default": "gestures.joblib", "controls": "controls.joblib"}
SHIPPED_MODEL_NAMES = tuple(_SHIPPED_FILENAMES)
_COMPONENT_TYPES: tuple[type[Component], ...] = (
    ConvolutionNetwork,
    TaughtGestures,
    WindowNetworks,
)
_MAX_TRAINING_SOURCES = 1000


def is_shipped_model_name(text: str) -> bool:
    """Return whether `text` names a shipped model, and not a file. Letter case is ignored."""
    return normalize_name(text) in _SHIPPED_FILENAMES


def get_shipped_model_path(name: str = "default") -> Path:
    """Return the file of the shipped model `name`, which is one of `SHIPPED_MODEL_NAMES`."""
    return Path(str(files("kinact_models") / _SHIPPED_FILENAMES[normalize_name(name)]))


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Everything that is stored in a model file.

    Parameters
    ----------
    components
        The parameters that detect the gestures. The first component that has a label detects it.
    sensitivity
        The initial `Recognizer.sensitivity`, from 0 to 1.
    examples
        For the Guide, a one-body recording of each label that has one. Shipped models have none.
    training_sources
        The datasets that it was trained on; empty if they are unknown, as in format 1.
    label_order
        The labels to list first, in this order. Names that no component has are ignored.
    """

    components: tuple[Component, ...]
    sensitivity: float = DEFAULT_SENSITIVITY
    examples: Mapping[str, Recording] = field(default_factory=dict)
    training_sources: tuple[TrainingSource, ...] = ()
    label_order: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<Model of {', '.join(self.labels)}>"

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The gesture names: those in `label_order`, then the others in the order of the components."""
        labels = dict.fromkeys(label for component in self.components for label in component.labels)
        return tuple(dict.fromkeys(label for label in self.label_order if label in labels) | labels)

    def merge_gestures(self, other: Model) -> Model:
        """Return a model of these gestures, followed by those of `other` that have other names.

        A shipped gesture whose name differs from one of these only in letter case is also replaced.
        """
        spellings = {normalize_name(label): label for label in self.labels}
        other = replace(
            other, components=tuple(_rename_gestures(each, spellings) for each in other.components)
        )
        return replace(
            self,
            components=self.components + other.components,
            label_order=self.labels + other.labels,
            examples={label: example for label, example in other.examples.items() if label not in self.labels}
            | dict(self.examples),
            training_sources=tuple(dict.fromkeys(self.training_sources + other.training_sources)),
        )

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to the file `path`, atomically."""
        content = {
            "components": [{"kind": component.KIND} | component.to_data() for component in self.components],
            "sensitivity": float(self.sensitivity),
            "examples": [_pack_example(label, example) for label, example in self.examples.items()],
            "training_sources": [source.to_data() for source in self.training_sources],
            "label_order": [str(label) for label in self.labels],
        }
        write_model_file(Path(path), content)

    @classmethod
    def load(cls, path: str | PathLike[str] | None = None) -> Model:
        """Read a model. Nothing in the file is executed.

        Parameters
        ----------
        path
            A model file, or a string in `SHIPPED_MODEL_NAMES`. None is the default model.
        """
        if path is None or (isinstance(path, str) and is_shipped_model_name(path)):
            path = get_shipped_model_path(path or "default")
        return read_model_file(Path(path), _parse_model)


def _rename_gestures(component: Component, spellings: Mapping[str, str]) -> Component:
    """Return a shipped component with the labels in `spellings`, whose keys are normalised names."""
    if not isinstance(component, ConvolutionNetwork):
        return component
    gestures = tuple(
        replace(gesture, label=spellings.get(normalize_name(gesture.label), gesture.label))
        for gesture in component.gestures
    )
    return replace(component, gestures=gestures)


def _parse_model(stored: Field, version: int) -> Model:
    if version == 1:  # its top level has the fields of one component, and nothing else
        return Model((WindowNetworks.from_data(stored),))
    components = stored["components"].as_list()
    if version == 2:
        components = [migrate_format_2(each) for each in components]
    types = {component_type.KIND: component_type for component_type in _COMPONENT_TYPES}
    return Model(
        tuple(types[each["kind"].as_text(types)].from_data(each) for each in components),
        stored["sensitivity"].as_float(0, 1),
        {
            each["label"].as_text(): _parse_example(each)
            for each in stored["examples"].as_list(0, MAX_GESTURES)
        },
        tuple(map(TrainingSource.from_data, stored["training_sources"].as_list(0, _MAX_TRAINING_SOURCES))),
        tuple(label.as_text() for label in stored["label_order"].as_list(0, MAX_GESTURES)),
    )


def _pack_example(label: str, example: Recording) -> dict[str, Any]:
    return {
        "label": str(label),
        "joints": "\n".join(example.layout.joints),
        "times": pack_array(example.row_times),
        "positions": pack_array(example.positions),
        "states": example.states.astype(np.uint8).tobytes(),
    }


def _parse_example(stored: Field) -> Recording:
    layout = Layout(tuple(stored["joints"].as_text().split("\n")))
    times = stored["times"].as_array(None)
    positions = stored["positions"].as_array(len(times), len(layout), 3)
    states = np.frombuffer(stored["states"].as_bytes(), np.uint8)
    if states.size != len(times) * len(layout) or states.max(initial=0) > 2:
        stored["states"].reject(f"{len(times) * len(layout)} tracking states from 0 to 2")
    return Recording.from_rows(
        layout, times, positions, states=states.reshape(positions.shape[:2]), name=stored["label"].as_text()
    )
