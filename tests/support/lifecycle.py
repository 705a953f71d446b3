"""The invariants of a stream of gesture updates."""

from collections import Counter

from kinact.events import GesturePhase


def check_lifecycle(events, updates):
    """Assert that the updates form whole gestures, one per event plus abandoned ones; return their ends."""
    open_gestures, counts, completions, ends = {}, Counter(), [], []
    for update in updates:
        key = update.body, update.label
        previous = open_gestures.get(key)
        assert (previous is None) == (update.phase == GesturePhase.START)
        assert update.start <= update.time
        assert (previous.progress if previous else 0) <= update.progress <= 1
        assert update.completed >= bool(previous and previous.completed)
        if update.completed and not (previous and previous.completed):
            counts[key] += 1
            completions.append((*key, update.time))
        assert update.count == counts[key]
        open_gestures[key] = update
        if update.phase == GesturePhase.END:
            assert update.start <= update.end <= update.time
            ends.append(open_gestures.pop(key))
    assert not open_gestures
    assert completions == [(event.body, event.label, event.time) for event in events]
    return ends
