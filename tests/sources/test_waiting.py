import pytest

from kinact.errors import KinactError
from kinact.sources.performer import perform_idle
from kinact.sources.waiting import WaitingSource
from tests.sources.helpers import ManualClock, ScriptedSource


@pytest.mark.parametrize("error_type", [KinactError, OSError])
def test_read_retries_until_sensor_opens(error_type):
    clock, frame, attempt_times = ManualClock(), perform_idle(0.1).frame(0), []
    sensor = ScriptedSource(frame)

    def open_sensor():
        attempt_times.append(clock.time)
        if len(attempt_times) < 3:
            raise error_type("No sensor.")
        return sensor

    with WaitingSource("camera", open_sensor, clock) as source:
        assert [source.read(1) for _ in range(4)] == [None] * 4
        assert source.error_message.endswith("No sensor.")
        assert source.read(1) is frame
        assert (source.error_message, source.name, attempt_times) == (None, sensor.name, [0, 2, 4])
    assert sensor.closed.is_set()


def test_close_during_open_closes_sensor():
    sensor = ScriptedSource(EOFError)
    source = WaitingSource("camera", lambda: (source.close(), sensor)[1], ManualClock())
    source.read(0)
    assert sensor.closed.is_set()
