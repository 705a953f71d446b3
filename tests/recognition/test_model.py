import os
import pickle
import re
from dataclasses import replace
from functools import reduce
from operator import getitem
from pathlib import Path

import joblib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kinact import KinactError, Recognizer
from kinact.features.streaming.window import FeatureSettings
from kinact.recognition.model import Model
from kinact.recognition.model_file import write_model_file
from kinact.recognition.network import Layer, Network, WindowNetworks
from kinact.recognition.provenance import TrainingSource
from kinact.recognition.spotter import Gesture
from kinact.sources.performer import perform_gestures, perform_idle

FIXTURES = Path(__file__).parents[1] / "fixtures"
LABELS = ("<b>挥手</b>", "=1+1")


def create_model(*labels):
    features = FeatureSettings((0, 2), (3,), 4)
    weights = np.random.default_rng(0).normal(size=(features.size, len(labels)))
    layer = Layer.from_arrays("softmax", weights, np.zeros(len(labels)))
    return Model(
        (WindowNetworks(features, (Network(tuple(map(Gesture, labels)), (layer,)),)),),
        sensitivity=0.8,
        examples={labels[0]: perform_idle(0.2)},
        training_sources=(TrainingSource("library", ("Ada",), frozenset([b"12345678"])),),
        label_order=labels[::-1],
    )


def compute_confidences(model):
    recognizer = Recognizer(model)
    recognizer.run(perform_idle(1))
    return dict(zip(recognizer.labels, recognizer.confidences()[1].tolist(), strict=True))


@pytest.fixture(scope="module")
def model_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "small.joblib"
    create_model(*LABELS).merge_gestures(Model.load("controls")).save(path)
    return path


def test_save_and_load_preserve_everything(tmp_path):
    model = create_model(*LABELS)
    model.save(tmp_path / "first.joblib")
    loaded = Model.load(tmp_path / "first.joblib")
    assert (loaded.labels, loaded.training_sources) == (LABELS[::-1], model.training_sources)
    assert Recognizer(loaded).sensitivity == 0.8
    assert compute_confidences(loaded) == compute_confidences(model)
    np.testing.assert_allclose(loaded.examples[LABELS[0]].positions, perform_idle(0.2).positions, atol=1e-6)


def test_save_is_deterministic(model_path, tmp_path):
    create_model(*LABELS).merge_gestures(Model.load("controls")).save(tmp_path / "again.joblib")
    assert (tmp_path / "again.joblib").read_bytes() == model_path.read_bytes()


def test_label_order_permutes_confidences():
    model = create_model("a", "b", "c")
    reordered = replace(model, label_order=("b", "unknown"))
    assert reordered.labels == ("b", "a", "c")
    assert compute_confidences(reordered) == compute_confidences(model)


def test_merge_gestures_ignores_letter_case():
    own, shipped = create_model("other", "T-Pose"), Model.load("controls")
    merged = own.merge_gestures(shipped)
    assert merged.labels == (*own.labels, *shipped.labels[:-1])
    assert "t-pose" not in [event.label for event in Recognizer(merged).run(perform_gestures(["t-pose"])[0])]


def test_merge_gestures_prefers_own_label():
    own, shipped = create_model("other", "kick"), Model.load()
    merged = own.merge_gestures(shipped)
    assert merged.labels == (*own.labels, *shipped.labels[:-1])
    assert compute_confidences(merged) == compute_confidences(shipped) | compute_confidences(own)


@pytest.mark.parametrize("protocol", range(6))
def test_load_rejects_code_without_running_it(tmp_path, protocol):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / "payload.joblib").write_bytes(pickle.dumps({"format": Payload()}, protocol))
    with pytest.raises(KinactError, match=r"plain data|not a Kinact model"):
        Model.load(tmp_path / "payload.joblib")
    assert not (tmp_path / "ran").exists()


def test_load_rejects_newer_format(model_path, tmp_path):
    joblib.dump(joblib.load(model_path) | {"version": 99}, tmp_path / "newer.joblib", protocol=4)
    with pytest.raises(KinactError, match="format 99, from a newer version"):
        Model.load(tmp_path / "newer.joblib")


def test_load_rejects_zeroed_bytes(model_path, tmp_path):
    content = model_path.read_bytes()
    (tmp_path / "zeroed.joblib").write_bytes(content[:200_000] + bytes(64) + content[200_064:])
    with pytest.raises(KinactError, match="does not match its checksum"):
        Model.load(tmp_path / "zeroed.joblib")


def write_changed_content(model_path, keys, value):
    content = pickle.loads(joblib.load(model_path)["content"])
    reduce(getitem, keys[:-1], content)[keys[-1]] = value
    write_model_file(path := model_path.with_name("changed.joblib"), content)
    return path


@pytest.mark.parametrize(
    ("keys", "value", "expected"),
    [
        (("components", 1, "gestures", 2, "threshold"), 1.4, "components[1].gestures[2].threshold is 1.4;"),
        (("components", 1, "gestures", 2, "label"), "swipe-left", "gestures[2].label is 'swipe-left';"),
        (("components", 1, "layers", 1, "lags", 0), 10**9, "layers[1].lags[0] is 1000000000;"),
        (
            ("components", 1, "output_bias", "shape"),
            [10**9],
            "output_bias.shape is [1000000000]; expected [21]",
        ),
        (("components", 1, "output_bias", "float32"), b"", "output_bias.float32 has 0 bytes"),
        (("components", 1, "output_bias", "float32"), b"\xff" * 84, "output_bias.float32 holds nan"),
        (("components", 0, "settings", "span_edges"), [5, 2], "settings.span_edges is [5, 2];"),
        (("components", 0, "settings"), {}, "components[0].settings.span_edges is missing"),
        (("components", 0, "kind"), "forest", "components[0].kind is 'forest'; expected one of"),
        (("components",), [], "components is [];"),
        (("sensitivity",), "high", "sensitivity is 'high';"),
    ],
)
def test_load_names_invalid_field_and_value(model_path, keys, value, expected):
    with pytest.raises(KinactError, match=re.escape(expected)):
        Model.load(write_changed_content(model_path, keys, value))


@settings(max_examples=60)
@given(st.data(), st.sampled_from([None, True, -1, 0, 3, 0.5, "", "a", b"", [], [0], {}]))
def test_load_of_changed_field_works_or_names_file(model_path, data, value):
    node, keys = pickle.loads(joblib.load(model_path)["content"]), []
    while isinstance(node, dict | list) and node and (not keys or data.draw(st.integers(0, 5))):
        keys.append(data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node)))))
        node = node[keys[-1]]
    assert "changed.joblib" in load_and_run(write_changed_content(model_path, keys, value))


def load_and_run(path):
    """Return the error message, or the path if the model loads and runs."""
    try:
        Recognizer.load(path).run(perform_idle(1))
    except KinactError as error:
        return str(error)
    return str(path)


@settings(max_examples=100)
@given(st.integers(0, 420), st.binary(max_size=3), st.integers(0, 3), st.booleans())
def test_load_of_damaged_bytes_works_or_names_file(model_path, offset, inserted, removed_count, is_format_1):
    content = (FIXTURES / "model.joblib" if is_format_1 else model_path).read_bytes()
    path = model_path.with_name("damaged.joblib")
    path.write_bytes(content[:offset] + inserted + content[offset + removed_count :])
    assert "damaged.joblib" in load_and_run(path)


def test_load_never_decompresses(tmp_path):
    joblib.dump(bytes(10**7), tmp_path / "compressed.joblib", compress=1)
    with pytest.raises(KinactError, match="not a Kinact model"):
        Model.load(tmp_path / "compressed.joblib")


def test_load_names_missing_file(tmp_path):
    with pytest.raises(KinactError, match=r"absent\.joblib"):
        Model.load(tmp_path / "absent.joblib")


@pytest.mark.parametrize("is_migrated", [False, True])
def test_format_1_model_gives_released_events(tmp_path, is_migrated):
    """Version 0.1.0 trained it on tests/fixtures/library, and gave these events. Never rewrite it."""
    path = FIXTURES / "model.joblib"
    if is_migrated:
        Model.load(path).save(path := tmp_path / "migrated.joblib")
    recognizer = Recognizer.load(path)
    assert (recognizer.labels, recognizer.sensitivity) == (("circle", "clap", "wave"), 0.5)
    events = recognizer.run(perform_gestures(recognizer.labels, seed=9)[0])
    assert [(event.label, event.time, event.confidence) for event in events] == [
        pytest.approx(expected, abs=1e-4)
        for expected in (("circle", 2.86667, 1.0), ("clap", 7.26667, 1.0), ("wave", 11.26667, 1.0))
    ]


def test_format_2_fixture_loads_whole_and_recognises():
    """It was taught from tests/fixtures/library, beside `controls`. Never rewrite it."""
    recognizer = Recognizer.load(FIXTURES / "model-format-2.joblib")
    model, movements = recognizer.model, ["circle", "clap", "wave", "jump", "t-pose"]
    assert " ".join(model.labels) == "circle clap wave swipe-left swipe-right raise-hand push jump t-pose"
    assert (model.sensitivity, list(model.examples)) == (0.6, movements[:3])
    assert [source.name for source in model.training_sources[:2]] == ["library", "kinder-gator"]
    assert [event.label for event in recognizer.run(perform_gestures(movements, seed=9)[0])] == movements


@pytest.mark.parametrize(
    ("version", "expected_events"),
    [
        (
            2,
            [
                ("circle", 3.133, 0.966),
                ("circle", 5.6, 0.972),
                ("clap", 9.933, 0.766),
                ("clap", 12.133, 0.799),
            ],
        ),
        (
            3,
            [("circle", 3.133, 0.965), ("circle", 5.6, 0.996), ("clap", 9.933, 0.776), ("clap", 12.0, 0.963)],
        ),
    ],
)
def test_taught_fixture_gives_its_original_events(tmp_path, version, expected_events):
    """Each was taught from tests/fixtures/library. Never rewrite them."""
    fixture_path = FIXTURES / f"model-format-{version}.joblib"
    Model.load(fixture_path).save(tmp_path / "saved.joblib")
    recording = perform_gestures(["circle", "clap"], seed=9, repetitions=2, pause=0, amplitude=0.75)[0]
    for path in (fixture_path, tmp_path / "saved.joblib"):
        events = Recognizer.load(path).run(recording)
        assert [(event.label, event.time, event.confidence) for event in events] == [
            pytest.approx(expected, abs=1e-3) for expected in expected_events
        ]
