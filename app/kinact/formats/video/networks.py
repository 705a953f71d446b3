"""BlazePose's two networks on OpenVINO. This is the only module that imports OpenVINO."""

import os
import sys
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kinact.errors import KinactError
from kinact.formats.video.weights import WeightPaths
from kinact.utils.arrays import FloatArray

type Image = NDArray[np.uint8]  # RGB, shape (height, width, 3)
type NetworkArray = NDArray[np.float32]

DETECTOR_INPUT_SIZE = 224
LANDMARK_INPUT_SIZE = 256
HEATMAP_SIZE = 64
ANCHOR_COUNT = 2254
NETWORK_LANDMARK_COUNT = 39  # 33 on the body, 2 that define the next region, and 4 unused
MAX_THREAD_COUNT = 2

# The tensor names differ between releases of the weights, so outputs are selected by shape.
_DETECTOR_OUTPUT_SHAPES = ((1, ANCHOR_COUNT, 12), (1, ANCHOR_COUNT, 1))
_LANDMARK_OUTPUT_SHAPES = (
    (1, NETWORK_LANDMARK_COUNT * 5),
    (1, 1),
    (1, HEATMAP_SIZE, HEATMAP_SIZE, NETWORK_LANDMARK_COUNT),
    (1, NETWORK_LANDMARK_COUNT * 3),
)


class LandmarkOutput(NamedTuple):
    """The landmark network's outputs, in the axes of its input region."""

    landmarks: NetworkArray  # (39, 5): x, y and z in input pixels, and logits of visibility and presence
    score: float  # the probability that the region contains a person
    heatmaps: NetworkArray  # (64, 64, 39) logits
    world_points: NetworkArray  # (39, 3) metres from the mid-hip


class PoseNetworks:
    """Runs the networks on square regions of images. Use one instance per thread.

    Parameters
    ----------
    weight_paths
        The two TensorFlow Lite files. They are compiled once per process.
    """

    def __init__(self, weight_paths: WeightPaths) -> None:
        self._resampler = _compile_resampler().create_infer_request()
        self._detector = _compile_network(
            weight_paths.detector, _DETECTOR_OUTPUT_SHAPES
        ).create_infer_request()
        self._landmarker = _compile_network(
            weight_paths.landmarker, _LANDMARK_OUTPUT_SHAPES
        ).create_infer_request()

    def run_detector(self, image: Image, region: FloatArray) -> tuple[NetworkArray, NetworkArray]:
        """Return each anchor's offsets in input pixels, shape (2254, 12), and its logit, shape (2254,).

        Parameters
        ----------
        image
            The whole image.
        region
            Rows: the region's x edge, y edge and centre, in pixels; shape (3, 2).
        """
        pixels = self._resample_region(image, region, DETECTOR_INPUT_SIZE)
        offsets, logits = self._detector.infer(pixels * 2 - 1).to_tuple()
        return offsets[0], logits[0, :, 0]

    def run_landmarker(self, image: Image, region: FloatArray) -> LandmarkOutput:
        """Return the landmarks of the person in a region. The next call overwrites the arrays.

        Parameters
        ----------
        image, region
            As for `run_detector`.
        """
        pixels = self._resample_region(image, region, LANDMARK_INPUT_SIZE)
        landmarks, score, heatmaps, world_points = self._landmarker.infer(
            pixels, share_inputs=True, share_outputs=True
        ).to_tuple()
        return LandmarkOutput(
            landmarks.reshape(-1, 5), score.item(), heatmaps[0], world_points.reshape(-1, 3)
        )

    def _resample_region(self, image: Image, region: FloatArray, size: int) -> NetworkArray:
        """Return shape (1, size, size, 3), with values from 0 to 1, and 0 outside the image."""
        # GridSample's coordinates run from -1 to 1 across the image.
        transform = region * 2 / image.shape[1::-1]
        transform[2] -= 1
        grid = (_get_unit_grid(size) @ transform.astype(np.float32)).reshape(1, size, size, 2)
        pixels: NetworkArray = self._resampler.infer(
            (image[None], grid), share_inputs=True, share_outputs=True
        )[0]
        return pixels


@cache
def _get_unit_grid(size: int) -> NetworkArray:
    """Return (x, y, 1) of each pixel's centre in a unit square around the origin, shape (size ** 2, 3)."""
    steps = (np.arange(size, dtype=np.float32) + 0.5) / size - 0.5
    x, y = np.meshgrid(steps, steps)
    return np.column_stack((x.ravel(), y.ravel(), np.ones(size**2, np.float32)))


def _import_openvino() -> ModuleType:
    """Import OpenVINO without its model converter, whose import sends telemetry and writes to ~/intel.

    A None entry in `sys.modules` makes the import raise ImportError, which OpenVINO tolerates.
    """
    for name in ("openvino.tools.ovc", "openvino_telemetry"):
        sys.modules.setdefault(name, None)  # type: ignore[arg-type]
    return import_module("openvino")


@cache
def _get_core() -> Any:
    return _import_openvino().Core()


def _compile_model(model: Any) -> Any:
    # Half of the processors are left to recognition and the window.
    thread_count = max(1, min(MAX_THREAD_COUNT, (os.process_cpu_count() or 1) // 2))
    settings = {
        "INFERENCE_NUM_THREADS": thread_count,
        "INFERENCE_PRECISION_HINT": "f32",  # the default is 16 bits on some processors
        "ENABLE_CPU_PINNING": False,
    }
    return _get_core().compile_model(model, "CPU", settings)


@cache
def _compile_resampler() -> Any:
    """Compile bilinear sampling of an image of any size at a grid of points."""
    openvino = _import_openvino()
    ops = import_module("openvino.opset13")
    image, grid = ops.parameter([1, -1, -1, 3], np.uint8), ops.parameter([1, -1, -1, 2], np.float32)
    planes = ops.convert(ops.transpose(image, [0, 3, 1, 2]), np.float32)
    sampled = ops.grid_sample(
        planes, grid, {"align_corners": False, "mode": "bilinear", "padding_mode": "zeros"}
    )
    pixels = ops.transpose(ops.multiply(sampled, np.float32(1 / 255)), [0, 2, 3, 1])
    return _compile_model(openvino.Model([pixels], [image, grid]))


@cache
def _compile_network(path: Path, output_shapes: tuple[tuple[int, ...], ...]) -> Any:
    """Compile the part of the network at `path` that computes the outputs with `output_shapes`."""
    try:
        model = _get_core().read_model(path)
        outputs = {tuple(output.shape): output.get_node() for output in model.outputs}
        results = [outputs[shape] for shape in output_shapes]
        return _compile_model(_import_openvino().Model(results, model.get_parameters()))
    except (RuntimeError, KeyError) as error:
        raise KinactError(
            f"{path} is damaged, or is not the expected BlazePose network. Delete or replace the file."
        ) from error
