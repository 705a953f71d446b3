import signal

import pytest

from kinact.utils.signals import defer_interrupt, handle_termination_signals


@pytest.mark.parametrize(("signal_count", "expected"), [(1, [False, True]), (2, [False])])
def test_defer_interrupt_defers_only_first_signal(signal_count, expected):
    states, previous_handler = [], signal.getsignal(signal.SIGTERM)

    def raise_signals():
        with defer_interrupt() as is_interrupted:
            states.append(is_interrupted())
            for _ in range(signal_count):
                signal.raise_signal(signal.SIGTERM)
            states.append(is_interrupted())

    with pytest.raises(KeyboardInterrupt):
        raise_signals()
    assert (states, signal.getsignal(signal.SIGTERM)) == (expected, previous_handler)


def test_ignored_signal_stays_ignored():
    with handle_termination_signals(signal.SIG_IGN), defer_interrupt() as is_interrupted:
        signal.raise_signal(signal.SIGTERM)
        assert not is_interrupted()
