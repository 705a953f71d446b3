from dataclasses import replace
from itertools import product

import numpy as np

from kinact import Recording, ShapePCA, read_dataset
from kinact.evaluation.clip_scores import evaluate_clips
from kinact.evaluation.clips import JobLog, list_clips, map_clips
from kinact.formats import Dataset, Item, write_csv
from kinact.skeleton import Span
from tests.formats.published import format_ntu
from tests.support.clips import get_clip


def write_two_people(path):
    """Write body 1 waving, and body 2 ducking 1.5 m to the side."""
    wave, duck = get_clip("wave", 0), get_clip("duck", 1)
    count = min(len(wave), len(duck))
    positions = np.stack((wave.positions[:count], duck.positions[:count] + np.array([1.5, 0, 0])), axis=1)
    times, bodies = np.repeat(wave.times[:count], 2), np.tile((1, 2), count)
    write_csv(Recording.from_rows(wave.layout, times, positions.reshape(2 * count, -1, 3), bodies), path)
    return Item(path.name, path)


def map_bodies(*items):
    log = JobLog()
    clips = list_clips(Dataset("folder", items[0].path.parent, items), log)
    return [bodies for _, bodies in map_clips(clips, lambda recording: recording.bodies, log)], log


def test_map_clips_uses_body_column(tmp_path):
    item = write_two_people(tmp_path / "two.csv")
    bodies, log = map_bodies(*(replace(item, spans=(Span("wave", body=body),)) for body in (1, 2)))
    assert (bodies, log) == ([(1,), (2,)], JobLog())


def test_map_clips_skips_ambiguous_performer(tmp_path):
    bodies, log = map_bodies(replace(write_two_people(tmp_path / "two.csv"), spans=(Span("wave"),)))
    assert bodies == []
    assert "performer is ambiguous" in log.skipped[0][1]


def test_map_clips_reports_every_unused_label(tmp_path):
    write_csv(get_clip("wave", 0), path := tmp_path / "wave.csv")
    bodies, log = map_bodies(
        Item("wave", path, spans=(Span("wave", 0, 1), Span("wave", 50, 51), Span("none", 1, 2))),
        Item("unlabelled", path),
        Item("missing", tmp_path / "missing.csv", spans=(Span("wave"),)),
    )
    assert len(bodies) == 1
    assert list(dict(log.skipped)) == ["unlabelled", "wave at 50.0 s", "missing"]
    assert "past the end" in log.skipped[1][1]
    assert log.notes == ["Background labels ('none') are not used as clips: 1."]


def test_evaluate_clips_scores_ntu_120_files_with_false_bodies(tmp_path):
    for (setup, subject), (number, action) in product([(18, 45), (19, 48)], [(61, "wave"), (62, "kick")]):
        name = f"S{setup:03}C001P{subject:03}R001A{number:03}.skeleton"
        (tmp_path / name).write_bytes(format_ntu(get_clip(action, subject), name)[name].encode())
    score = evaluate_clips(read_dataset(tmp_path), ShapePCA())
    assert [(fold.name, fold.accuracy) for fold in score.folds] == [("cross-subject", 1), ("cross-setup", 1)]
    assert score.log == JobLog()
