from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from kinact import KinactError, Recording, read_dataset
from kinact.formats import Item, find_item, write_csv
from kinact.skeleton import Span
from kinact.sources.performer import merge_recordings, perform_gestures, perform_idle
from kinact.training.performer import PerformerResolver, select_performers
from tests.benchmarks.performer import QUIET_ACTIVITIES, add_bystander, classify_outcome

KINECT_ID = 72057594037928243
LEFT, RIGHT = (-0.75, 2.8), (0.75, 2.8)


def select(recording, spans, excluded=()):
    return select_performers(Item("take", Path(), spans=tuple(spans), excluded_spans=excluded), recording)


def summarize(selection):
    return [(track.recording.bodies, len(track.spans)) for track in selection.tracks]


def perform(label="goggles", count=6, body=1, position=LEFT, **options):
    return perform_gestures([label] * count, body=body, position=position, intervals=True, **options)


def add_ducking_bystander(recording, body=2):
    return merge_recordings(recording, perform("duck", 12, body, RIGHT, rest=0.6, seed=5)[0])


def remove_rows(recording, mask):
    positions = np.where(mask[:, None, None], 0, recording.positions)
    return Recording.from_rows(recording.layout, recording.row_times, positions, recording.row_bodies)


def test_consistent_person_is_selected_over_larger_mover():
    recording, spans = perform()
    crowd = add_ducking_bystander(recording)
    assert crowd.main_body().bodies == (2,)
    assert summarize(select(crowd, spans)) == [((1,), 6)]


def test_real_performer_is_selected_over_ducking_bystander(data):
    item, bystander = (find_item(min((data / "msrc12").rglob(f"P1_1_{code}_*.csv"))) for code in (4, 2))
    first, second = item.load(), bystander.load()
    rows = second.row_times.searchsorted(first.row_times % second.row_times[-1])
    positions = np.stack([first.positions, second.positions[rows] + (1.5, 0, 0)], axis=1)
    crowd = Recording.from_rows(
        first.layout, first.row_times.repeat(2), positions.reshape(-1, 20, 3), np.tile([1, 2], len(rows))
    )
    assert summarize(select_performers(item, crowd)) == [((1,), len(item.spans))]


def test_only_mover_is_selected_in_whole_file_take():
    recording, _ = perform(count=1, body=2)
    crowd = merge_recordings(perform_idle(recording.duration, body=1, position=RIGHT), recording)
    assert summarize(select(crowd, [Span("goggles")])) == [((2,), 1)]


def test_people_who_take_turns_each_get_their_takes():
    first, first_spans = perform(count=3)
    second, second_spans = perform(count=2, body=2, position=RIGHT, seed=1)
    delay = len(first) / 30
    idle = [
        perform_idle(second.duration, body=1, position=LEFT),
        perform_idle(first.duration, body=2, position=RIGHT),
    ]
    crowd = merge_recordings(first, second, *idle, delays=[0, delay, delay, 0])
    spans = [*first_spans, *(Span(span.label, span.start + delay, span.end + delay) for span in second_spans)]
    selection = select(crowd, spans)
    assert summarize(selection) == [((1,), 3), ((2,), 2)]
    times = selection.tracks[1].recording.row_times
    assert not ((times > spans[0].start) & (times < spans[0].end)).any()


def test_two_movers_in_one_take_are_refused():
    recording, spans = perform(count=1)
    with pytest.raises(KinactError, match=r"ambiguous.*body column.*1 \(x = -0.\d m.* or 2 \(x = 0.\d m"):
        select(add_ducking_bystander(recording), spans)


def test_bystander_holding_one_pose_is_not_selected():
    recording, spans = perform_gestures(["goggles", "kick", "bow"], position=LEFT, intervals=True)
    holding = perform("t-pose", 1, 2, RIGHT, rest=0, tempo=3, hold=recording.duration)[0]
    idle = perform_idle(3 * recording.duration, body=2, position=RIGHT)
    crowd = merge_recordings(recording, holding, idle, delays=[0, 0, len(holding) / 30])
    with pytest.raises(KinactError, match="ambiguous"):
        select(crowd, [replace(span, label="varied") for span in spans])


def test_synchronised_people_are_refused():
    recording, spans = perform()
    with pytest.raises(KinactError, match="ambiguous"):
        select(merge_recordings(recording, perform(body=2, position=RIGHT)[0]), spans)


@pytest.mark.parametrize("body", [1, 2])
def test_body_column_overrides_movement(body):
    recording, spans = perform()
    selection = select(add_ducking_bystander(recording), [replace(span, body=body) for span in spans])
    assert summarize(selection) == [((body,), 6)]


def test_unknown_body_is_refused():
    with pytest.raises(KinactError, match="body is 7, but the file's tracking ids are 1"):
        select(perform(count=1)[0], [Span("goggles", body=7)])


def test_id_rounded_by_spreadsheet_matches():
    selection = select(perform(count=1, body=KINECT_ID)[0], [Span("goggles", body=72057600000000000)])
    assert summarize(selection) == [((KINECT_ID,), 1)]


@pytest.mark.parametrize("body", [None, 1, 9])
@pytest.mark.parametrize("has_bystander", [False, True])
def test_id_change_during_take_is_joined(has_bystander, body):
    recording, spans = perform(count=8)
    crowd = add_ducking_bystander(recording) if has_bystander else recording
    is_renumbered = (crowd.row_bodies == 1) & (crowd.row_times > spans[3].start + 0.5)
    crowd = replace(crowd, row_bodies=np.where(is_renumbered, np.uint64(9), crowd.row_bodies))
    selection = select(crowd, [replace(span, body=body) for span in spans])
    assert summarize(selection) == [((1,), 8)]
    np.testing.assert_array_equal(selection.tracks[0].recording.positions, recording.positions)


def test_swapped_ids_are_followed_by_position():
    recording, spans = perform()
    crowd = add_ducking_bystander(recording)
    crowd = replace(crowd, row_bodies=np.where(crowd.row_times > 9, 3 - crowd.row_bodies, crowd.row_bodies))
    (track,) = select(crowd, spans).tracks
    np.testing.assert_array_equal(track.recording.positions, recording.positions)


def test_take_with_only_bystander_in_view_is_skipped():
    recording, spans = perform()
    crowd = add_ducking_bystander(recording)
    is_lost = (crowd.row_bodies == 1) & (crowd.row_times > spans[-1].start - 0.5)
    selection = select(remove_rows(crowd, is_lost), spans)
    assert summarize(selection) == [((1,), 5)]
    assert "only a bystander" in selection.skipped[0][1]


def test_unusable_spans_are_reported():
    recording, spans = perform(count=2)
    recording = remove_rows(recording, recording.row_times > spans[1].start - 0.5)
    selection = select(recording, [*spans, Span("goggles", 99, 100)])
    assert summarize(selection) == [((1,), 1)]
    assert [reason[:22] for _, reason in selection.skipped] == [
        "it is past the end of ",
        "its performer is not i",
    ]
    assert select(recording, []).skipped == (("take", "it has no label"),)


@pytest.mark.parametrize("intervals", [True, False])
def test_excluded_spans_are_removed_without_cutting_neighbours(intervals):
    recording, movements = perform_gestures(["throw"] * 3, rest=0.6, intervals=True)
    spans = perform_gestures(["throw"] * 3, rest=0.6, intervals=intervals)[1]
    (track,) = select(recording, spans[::2], (replace(spans[1], label=""),)).tracks
    fractions = [
        len(track.recording.between(span.start + 0.1, span.end - 0.1).row_bodies)
        / len(recording.between(span.start + 0.1, span.end - 0.1))
        for span in movements
    ]
    assert fractions == pytest.approx([1, 0, 1], abs=0.05)


def test_background_file_gives_every_person():
    crowd = add_ducking_bystander(perform(count=1)[0])
    assert summarize(select(crowd, [Span("none")])) == [((1,), 1), ((2,), 1)]


def test_held_pose_is_not_idle():
    holding = perform("t-pose", 1, rest=0, tempo=3, hold=5)[0].between(1.5, 4.5)
    with pytest.raises(KinactError, match="ambiguous"):
        select(add_ducking_bystander(holding).between(0, 3), [Span("t-pose")])


def test_varied_takes_are_assigned_to_usual_mover():
    recording, spans = perform_gestures(["goggles", "kick", "bow", "throw"], position=LEFT, intervals=True)
    ducking = perform("duck", 1, 2, RIGHT)[0]
    idle = perform_idle(recording.duration, body=2, position=RIGHT)
    crowd = merge_recordings(recording, ducking, idle, delays=[0, 0, len(ducking) / 30])
    assert summarize(select(crowd, [replace(span, label="varied") for span in spans])) == [((1,), 4)]


@pytest.mark.parametrize(("label", "body"), [("goggles", 1), ("duck", 2), ("kick", None)])
def test_resolver_selects_person_who_resembles_other_files(tmp_path, label, body):
    recording, _ = perform(count=1)
    crowd = add_ducking_bystander(recording).between(0, recording.duration)
    write_csv(perform(label, count=1, seed=3)[0], tmp_path / "alone.csv")
    write_csv(crowd, tmp_path / "crowd.csv")
    items = [Item(name, tmp_path / name, spans=(Span(label),)) for name in ("crowd.csv", "alone.csv")]
    assert PerformerResolver(items).resolve_item(items[0], crowd).spans == (Span(label, body=body),)


def test_real_bystander_at_desk_or_on_phone_is_idle(data):
    item = find_item(data / "msrc12" / "P1_1_8_p22.csv")
    everyday = read_dataset(data / "everyday").items
    bystanders = [other for other in everyday if other.spans[0].label in QUIET_ACTIVITIES]
    take, performer = replace(item, spans=item.spans[:1]), item.load()
    outcomes = Counter(classify_outcome(take, add_bystander(performer, other.load())) for other in bystanders)
    assert outcomes["wrong"] == 0
    assert outcomes["correct"] >= 0.7 * len(bystanders)
