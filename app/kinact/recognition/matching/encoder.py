"""The pre-trained encoder: two small perceptrons that embed each limb's recent movement."""

import zlib
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from pathlib import Path
lazy from zipfile import BadZipFile

import numpy as np

from kinact.errors import KinactError
from kinact.features.limbs import FEATURE_REFLECTION, POSE_ROWS, compute_limb_features, sample_windows
from kinact.utils.arrays import FloatArray
from kinact.utils.files import atomic_write

LAYER_COUNT = 3
_LIMB_NETWORKS = [0, 0, 1]
_MIN_SQUARED_NORM = np.array(1e-12, np.float32)


@dataclass(frozen=True, eq=False)
class Encoder:
    """Maps a window of poses to one unit vector per limb.

    Both arms share a network, so the left arm's embedding equals the right arm's in the mirror image.

    Parameters
    ----------
    weights
        Per layer, shape (2, inputs, outputs), float32: the arm network, then that of the trunk and legs.
    biases
        Per layer, shape (2, outputs), float32.
    """

    weights: tuple[FloatArray, ...]
    biases: tuple[FloatArray, ...]

    @property
    def size(self) -> int:
        """Length of one limb's embedding."""
        return int(self.biases[-1].shape[1])

    @cached_property
    def _limb_layers(self) -> list[tuple[FloatArray, FloatArray]]:
        """Per layer, each limb's weights and negated bias.

        max(x + b, 0) = max(x, -b) + b, so a hidden layer's `+ b` is folded into the next layer's bias.
        """
        layers: list[tuple[FloatArray, FloatArray]] = []
        for weights, bias in zip(self.weights, self.biases, strict=True):
            limb_weights = weights[_LIMB_NETWORKS]
            carried_bias = layers[-1][1] @ limb_weights if layers else 0
            layers.append((limb_weights, carried_bias - bias[_LIMB_NETWORKS, None]))
        layers[0][0][0] *= FEATURE_REFLECTION[:, None]
        return layers

    def embed_windows(self, windows: FloatArray) -> FloatArray:
        """Embed windows of poses.

        Parameters
        ----------
        windows
            Shape (count, WINDOW_TICKS, POSE_ROWS, 3), float32.

        Returns
        -------
        FloatArray
            Shape (count, limbs, size), float32; each limb's vector has unit length.
        """
        values = compute_limb_features(windows)
        for weights, negated_bias in self._limb_layers[:-1]:
            values = np.maximum(values @ weights, negated_bias)
        weights, negated_bias = self._limb_layers[-1]
        values = values @ weights - negated_bias
        values /= np.sqrt(np.vecdot(values, values) + _MIN_SQUARED_NORM)[..., None]
        return values.swapaxes(0, 1)

    def embed_poses(self, poses: FloatArray) -> FloatArray:
        """Embed every tick of a clip: (ticks, POSE_ROWS, 3) -> (ticks, limbs, size)."""
        return self.embed_windows(sample_windows(poses, np.arange(len(poses), dtype=float)))

    def save(self, path: Path) -> None:
        """Write the weights to `path` as a NumPy archive, in half precision."""
        with atomic_write(path) as file:
            np.savez_compressed(file, *(array.astype(np.float16) for array in (*self.weights, *self.biases)))


@cache
def load_encoder(path: Path | None = None) -> Encoder:
    """Read a file written by `Encoder.save`, or the shipped encoder if `path` is None."""
    try:
        with (path or files("kinact_models") / "encoder.npz").open("rb") as file, np.load(file) as archive:
            arrays = tuple(archive[f"arr_{index}"].astype(np.float32) for index in range(2 * LAYER_COUNT))
        encoder = Encoder(arrays[:LAYER_COUNT], arrays[LAYER_COUNT:])
        encoder.embed_poses(np.zeros((1, POSE_ROWS, 3), np.float32))  # checks the shapes
    except (OSError, ValueError, LookupError, TypeError, EOFError, BadZipFile, zlib.error) as error:
        raise KinactError(f"Cannot read the encoder {path or 'of this installation'}: {error}.") from error
    return encoder
