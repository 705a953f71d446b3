import pytest

from kinact_recorder.library.library import Library


@pytest.fixture
def library(tmp_path):
    return Library(tmp_path / "my gestures é")
