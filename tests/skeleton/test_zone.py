import pytest

from kinact.errors import KinactError
from kinact.skeleton.zone import Zone


@pytest.mark.parametrize("text", ["-1:1,1.5:3", " 1 : -1 ; 3 : 1.5 ", "-1..+1 1.5..3.0"])
def test_parse_accepts_spelling_variants(text):
    assert Zone.parse(text) == (-1, 1, 1.5, 3)


@pytest.mark.parametrize("text", ["", "-1,1,1.5,3", "1:1,1:2", "-1:1,-3:-1", "-100:100,150:300", "nan:1,1:2"])
def test_parse_rejects_ambiguous_or_empty_zone(text):
    with pytest.raises(KinactError, match="LEFT:RIGHT,NEAR:FAR"):
        Zone.parse(text)


@pytest.mark.parametrize(("x", "z", "expected"), [(0, 2, 0), (-1.5, 2, 0.5), (1.3, 3.4, 0.5)])
def test_compute_distance(x, z, expected):
    assert Zone(-1, 1, 1.5, 3).compute_distance(x, z) == pytest.approx(expected)
