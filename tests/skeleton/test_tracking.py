from kinact.skeleton.tracking import BodyTracker


def test_update_matches_nearest_tracks_first():
    tracker = BodyTracker(max_distance=0.5)
    assert tracker.update([(0, 0), (0.6, 0)]) == [1, 2]
    assert tracker.update([(0.25, 0), (0.05, 0), (3, 0)]) == [2, 1, 3]


def test_update_drops_least_recent_track():
    tracker = BodyTracker(max_distance=0.5, max_track_count=2)
    ids = [tracker.update([(x, 0)])[0] for x in (0, 1, 0, 2, 0, 1)]
    assert ids == [1, 2, 1, 3, 1, 4]
