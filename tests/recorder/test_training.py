import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from kinact import read_dataset, train
from kinact.errors import KinactError
from kinact.formats import LabelRow, write_csv, write_labels
from kinact.recognition.model import Model
from kinact.recognition.recognizer import Recognizer
from kinact.skeleton import BACKGROUND_LABEL, Recording
from kinact.sources.performer import perform_gestures, perform_idle
from kinact_recorder.library.library import Library
from kinact_recorder.library.store import get_take_key
from kinact_recorder.training.job import TrainingJob
from kinact_recorder.training.messages import Checked, Failed, Reviewed, Saved, Trained, TrainingRequest
from kinact_recorder.training.trainer import Trainer
from tests.recorder.takes import add_takes, create_take, read_files, run_job

FORMAT_1_MODEL = Path(__file__).parents[1] / "fixtures" / "model.joblib"


def detect_labels(model, recording):
    return [event.label for event in Recognizer(model).run(recording)]


def train_labels(library, **settings):
    run_job(library, **settings)
    return Model.load(library.model_file.path).labels


def add_armless_take(library, label):
    recording, trim = create_take("wave")
    positions, parts = recording.positions.copy(), recording.layout.parts
    positions[:, [*parts["left arm"][1:], *parts["right arm"][1:]]] = 0
    return library.add_take(label, Recording.from_rows(recording.layout, recording.times, positions), trim)


def test_mirror_image_fires_only_with_either_side(library):
    mirrored = perform_gestures(["wave"], seed=9)[0].mirrored()
    add_takes(library, "wave")
    assert detect_labels(run_job(library)[Trained].model, mirrored) == []
    library.set_either_side("wave", True)
    assert detect_labels(run_job(library)[Trained].model, mirrored) == ["wave"]


def test_deleting_takes_of_shared_file_does_not_suppress_gesture(library):
    recording, spans = perform_gestures(["throw"] * 10, intervals=True)
    write_csv(recording, library.directory / "all.csv")
    rows = [LabelRow("all.csv", span.label, None, span.start, span.end) for span in spans]
    write_labels(rows, library.store.labels_path)
    library.refresh()
    library.delete_takes(library.takes[5:])
    new_throws = perform_gestures(["throw"] * 10, seed=1)[0]
    assert detect_labels(run_job(library)[Trained].model, new_throws) == ["throw"] * 10

    model_bytes, positions = library.model_file.path.read_bytes(), recording.positions.copy()
    is_deleted = (recording.times > spans[5].start) & (recording.times < spans[5].end)
    positions[is_deleted] = recording.mirrored().positions[is_deleted]
    write_csv(replace(recording, positions=positions), library.directory / "all.csv")
    run_job(library)
    assert library.model_file.path.read_bytes() == model_bytes  # a deleted take has no influence


def test_review_names_overlapping_shipped_gesture(library):
    add_takes(library, "boot", "kick", count=2)
    assert (
        "“boot” also fires the shipped “kick”." in run_job(library, beside_shipped=True)[Reviewed].sentences
    )


def test_review_omits_replaced_shipped_gesture(library):
    add_takes(library, "Kick", "kick", count=2)
    assert "shipped" not in " ".join(run_job(library, beside_shipped=True)[Reviewed].sentences)


def test_label_order_survives_additions_renames_and_undo(library):
    add_takes(library, "wave", count=1)
    add_takes(library, "clap", count=1)
    add_takes(library, "wave", count=1)
    assert train_labels(library) == ("wave", "clap")
    library.delete_takes(library.takes[:1])
    add_takes(library, "a circle", "circle", count=1)
    library.rename_gesture("wave", "zigzag")
    assert train_labels(library) == ("zigzag", "clap", "a circle")
    library.delete_takes(library.gestures["clap"])
    assert train_labels(library) == ("zigzag", "a circle")
    library.undo()
    library.undo()
    assert train_labels(library) == ("wave", "clap", "a circle")
    assert train(read_dataset(library.directory)).labels == ("wave", "clap", "a circle")


@pytest.mark.parametrize("name", ["default", "controls"])
def test_new_gesture_does_not_renumber_shipped_gestures(library, name):
    add_takes(library, "hello", "wave", count=1)
    before = train_labels(library, beside_shipped=True, shipped_model=name)
    assert before == ("hello", *Model.load(name).labels)
    add_takes(library, "clap", count=1)
    assert train_labels(library, beside_shipped=True, shipped_model=name) == (*before, "clap")


def test_sensitivity_change_saves_without_training(library):
    add_takes(library, "wave", count=1)
    job = TrainingJob(library)
    run_job(library, job, sensitivity=0.3)
    assert Model.load(library.model_file.path).sensitivity == 0.3
    assert list(run_job(library, job, is_save_only=True, sensitivity=0.8)) == [Saved]
    assert Model.load(library.model_file.path).sensitivity == 0.8


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_text("time,Head_x\n")])
def test_unreadable_take_is_reported_and_others_are_learnt(library, damage):
    take, *_ = add_takes(library, "wave")
    damage(library.directory / take.file)
    messages = run_job(library)
    assert messages[Trained].model.labels == ("wave",)
    assert [take.file in warning for warning in messages[Trained].warnings] == [True]
    assert list(messages[Checked].warnings) == [get_take_key(take)]


def test_only_take_unreadable_raises_after_flagging_it(library):
    (take,) = add_takes(library, "wave", count=1)
    (library.directory / take.file).write_text("time,Head_x\n")
    messages = []
    with pytest.raises(KinactError, match="nothing usable"):
        TrainingJob(library).run(TrainingRequest(library.settings), messages.append)
    assert list(messages[-1].warnings) == [get_take_key(take)]


def test_untracked_gesture_is_refused_by_name_and_others_are_learnt(library):
    add_armless_take(library, "hidden")
    with pytest.raises(KinactError, match="hidden"):
        run_job(library)
    add_takes(library, "clap")
    trained = run_job(library)[Trained]
    assert trained.model.labels == ("clap",)
    assert trained.warnings[0].startswith("“hidden” has no usable take")


def test_background_alone_gives_no_model(library):
    library.add_take(BACKGROUND_LABEL, perform_idle(1))
    assert run_job(library)[Trained].model is None
    assert not library.model_file.path.exists()


def test_reopening_rewrites_nothing(library):
    add_takes(library, "wave")
    run_job(library)
    before = read_files(library.directory)
    assert (
        run_job(Library(library.directory), has_changed=False)[Saved].result.path == library.model_file.path
    )
    assert read_files(library.directory) == before


def test_external_model_is_never_replaced(library):
    add_takes(library, "wave")
    run_job(library)
    path = library.model_file.path
    replace(train(read_dataset(library.directory)), sensitivity=0.123).save(path)
    before = read_files(library.directory)
    assert "left unchanged" in run_job(library, has_changed=False)[Saved].result.message
    assert read_files(library.directory) == before

    add_takes(library, "clap")
    result = run_job(library)[Saved].result
    assert (result.path.name, Model.load(result.path).labels) == ("model-recorded.joblib", ("wave", "clap"))
    assert library.model_file.find_latest()[0] == result.path
    library.delete_takes(library.takes)
    run_job(library)
    assert path.read_bytes() == before[path]


def test_format_1_model_moves_to_trash_only_after_change(library):
    labels = Model.load(FORMAT_1_MODEL).labels
    add_takes(library, labels[0], "wave")
    shutil.copy(FORMAT_1_MODEL, library.model_file.path)
    before = read_files(library.directory)
    run_job(library, has_changed=False)
    assert read_files(library.directory) == before
    message = run_job(library)[Saved].result.message
    (backup,) = (library.directory / "trash").iterdir()
    assert (backup.read_bytes(), backup.name in message) == (FORMAT_1_MODEL.read_bytes(), True)
    assert Model.load(library.model_file.path).labels == labels[:1]


def test_unreadable_model_moves_to_trash(library):
    add_takes(library, "wave", count=1)
    library.model_file.path.write_bytes(b"damaged")
    assert train_labels(library, has_changed=False) == ("wave",)
    assert [path.read_bytes() for path in (library.directory / "trash").iterdir()] == [b"damaged"]


def test_trainer_restarts_dead_process(library):
    add_takes(library, "wave", count=1)
    trainer, messages = Trainer(library.directory), []
    trainer.listener = messages.append
    try:
        trainer.submit(TrainingRequest(library.settings))
        trainer._worker.process.kill()
        trainer._worker.reader.join()
        assert (type(messages[-1]), trainer.save_result) == (Failed, None)
        trainer.submit(TrainingRequest(library.settings))
        assert trainer.wait(120)
        assert Model.load(trainer.save_result.path).labels == ("wave",)
    finally:
        trainer.close()
