import numpy as np
import pytest

from kinact.recognition.matching.encoder import load_encoder
from kinact.sources.performer import perform_gestures
from kinact.training.pretraining.encoder.batches import SEQUENCE_LENGTH, BatchSampler
from kinact.training.pretraining.encoder.clips import ARM, BODY, LabelledTrack, collect_clips


@pytest.fixture(scope="module")
def pools():
    performances = (
        perform_gestures(["throw", "clap", "kick"], seed=seed, intervals=True) for seed in range(3)
    )
    return collect_clips(LabelledTrack("demo", str(seed), *one) for seed, one in enumerate(performances))


def test_collect_clips_assigns_classes_to_moving_limbs(pools):
    assert {"demo/throw", "demo/clap"} <= pools[ARM].classes.keys()
    assert "demo/kick" in pools[BODY].classes
    assert "demo/clap" not in pools[BODY].classes


@pytest.mark.parametrize("network", [ARM, BODY])
def test_draw_batch_is_seeded_and_pairs_are_similar(pools, network):
    first, second = (
        BatchSampler(pools[network], network, 32, np.random.default_rng(0)).draw_batch() for _ in range(2)
    )
    np.testing.assert_array_equal(first.features, second.features)
    assert first.features.shape[:3] == (32, 2, SEQUENCE_LENGTH)
    distances = np.abs(first.features[:, None, 0] - first.features[:, 1]).mean(axis=(2, 3))
    assert distances.diagonal().mean() < 0.9 * distances.mean()


def test_fit_encoder_is_reproducible(pools, tmp_path):
    pytest.importorskip("torch")
    from kinact.training.pretraining.encoder.fit import fit_encoder

    for name, seed in (("first", 0), ("repeated", 0), ("other", 1)):
        fit_encoder(pools, 3, seed, lambda completed_count, total: None).save(tmp_path / name)
    first, repeated, other = (
        load_encoder(tmp_path / name).weights[0] for name in ("first", "repeated", "other")
    )
    np.testing.assert_array_equal(first, repeated)
    assert not np.array_equal(first, other)
