"""The stored libraries hold takes of the simulated performer, one library per format. Never rewrite them."""

import shutil
from pathlib import Path

import pytest

from kinact.formats import read_dataset
from kinact.formats.datasets.settings import LibrarySettings
from kinact.recognition.recognizer import Recognizer
from kinact.skeleton import BACKGROUND_LABEL, Span
from kinact.sources.performer import perform_gestures
from kinact.training.pipeline import train
from kinact_recorder.capture.checks import TakeChecker
from kinact_recorder.library.library import Library
from tests.recorder.takes import add_takes


def open_copy(name, tmp_path):
    return Library(shutil.copytree(Path(__file__).parents[1] / "fixtures" / name, tmp_path / name))


def test_format_1_opens_whole(tmp_path):
    library = open_copy("library", tmp_path)
    counts = {label: len(takes) for label, takes in library.gestures.items()}
    assert counts == {"wave": 3, "clap": 3, "circle": 3, BACKGROUND_LABEL: 1}
    assert library.settings == LibrarySettings(sensitivity=0.6, beside_shipped=True, shipped_model="default")
    assert [label for label in library.labels if library.is_either_side(label)] == ["wave"]
    assert [(take.start, take.end) for take in library.gestures["clap"]] == [
        (0.65, 2.49),
        (0.65, 2.453),
        (0.65, 2.383),
    ]
    assert all(library.load_take(take).track.duration > 2.5 for take in library.takes)
    assert not any(map(TakeChecker(library).check_takes, library.gestures.values()))


def test_format_1_upgrade_preserves_takes_and_settings(tmp_path):
    library = open_copy("library", tmp_path)
    takes, settings = library.takes, library.settings
    new_takes = add_takes(library, "kick", count=1)
    library.update_settings(shipped_model="controls")
    library.update_settings(shipped_model="default")
    reopened = Library(library.directory)
    assert (reopened.takes, reopened.settings) == (takes + new_takes, settings)


def test_format_2_opens_whole(tmp_path):
    library = open_copy("library-2", tmp_path)
    assert library.settings == LibrarySettings(
        0.6, True, "controls", ("wave", "removed", "clap"), ("0" * 64,)
    )
    wave, clap = read_dataset(library.directory).items
    assert (wave.spans, wave.excluded_spans) == ((Span("wave", 0.6, 3.0, 7),), (Span("", 3.6, 5.9, 7),))
    assert (clap.spans[0].label, clap.spans[0].body) == ("clap", 72057594037928243)
    assert [len(takes) for takes in library.gestures.values()] == [1, 1]


@pytest.mark.parametrize("name", ["library", "library-2"])
def test_stored_library_trains(tmp_path, name):
    library = open_copy(name, tmp_path)
    recognizer = Recognizer(train(read_dataset(library.directory)))
    unseen, _ = perform_gestures(library.labels, seed=9, tempo=1.25)
    assert [event.label for event in recognizer.run(unseen)] == library.labels
