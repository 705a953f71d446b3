"""Training of a `ConvolutionNetwork` with PyTorch."""

import numpy as np
import torch
from torch.nn import functional

from kinact.recognition.convolution import INPUT_SIZE, OUTPUTS_PER_GESTURE, Convolution, ConvolutionNetwork
from kinact.training.pretraining.shipped.recipes import Recipe
from kinact.training.pretraining.shipped.sampling import BatchSampler
from kinact.training.pretraining.torch_settings import configure_torch
from kinact.utils.arrays import FloatArray
from kinact.utils.console import ProgressCallback

WIDTH = 96
_SEQUENCES_PER_BATCH = 16
_MUON_RATE, _ADAM_RATE, _WEIGHT_DECAY = 0.01, 0.004, 0.05
_OUTPUT_WEIGHTS = torch.tensor((1.0, 0.4, 0.4))[:, None]  # of the score, activity and progress in the loss
_MOMENTUM = 0.9
_INITIAL_LOGIT = -4.0
_DROPOUT = 0.06


class _Network(torch.nn.Module):
    """The trainable form. A fixed linear map turns the first layer's taps into a pose and two velocities."""

    def __init__(self, sample: FloatArray, recipe: Recipe) -> None:
        super().__init__()
        self._gestures, self._layer_lags = recipe.gestures, recipe.layer_lags
        filters = torch.tensor(((1.0, 0, 0), (1, -1, 0), (0, 1, -1))).T.contiguous()
        matrix = torch.kron(filters, torch.eye(INPUT_SIZE))
        features = (_gather_taps(torch.from_numpy(sample), self._layer_lags[0]) @ matrix).flatten(0, 1)
        floors = torch.tensor((0.2, 0.04, 0.04)).repeat_interleave(INPUT_SIZE).view(3, -1)
        floors[:, -3:] = torch.tensor((0.005, 0.01, 0.01))[:, None]  # the hip's step is small
        scales = features.std(dim=0) + floors.flatten()
        self.input_matrix, self.input_offset = matrix / scales, -features.mean(dim=0) / scales
        self.layers = torch.nn.ModuleList(
            torch.nn.Linear(len(lags) * (WIDTH if index else INPUT_SIZE), WIDTH)
            for index, lags in enumerate(self._layer_lags)
        )
        self.output = torch.nn.Linear(WIDTH, OUTPUTS_PER_GESTURE * len(recipe.gestures))
        torch.nn.init.constant_(self.output.bias, _INITIAL_LOGIT)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        features = _gather_taps(inputs, self._layer_lags[0]) @ self.input_matrix + self.input_offset
        values = self.layers[0](features).relu()
        for lags, layer in zip(self._layer_lags[1:], self.layers[1:], strict=True):
            mask = functional.dropout(torch.ones(len(values), 1, WIDTH), _DROPOUT)  # whole channels
            values = values + layer(_gather_taps(values, lags)).relu_() * mask
        logits: torch.Tensor = self.output(values)
        return logits.view(*logits.shape[:2], OUTPUTS_PER_GESTURE, -1)

    def export(self) -> ConvolutionNetwork:
        parameters = [parameter.detach() for parameter in self.parameters()]
        weights, biases = [each.T for each in parameters[::2]], parameters[1::2]
        weights[0], biases[0] = self.input_matrix @ weights[0], biases[0] + self.input_offset @ weights[0]
        arrays = [(w.contiguous().numpy(), b.numpy()) for w, b in zip(weights, biases, strict=True)]
        layers = tuple(Convolution(lags, *pair) for lags, pair in zip(self._layer_lags, arrays, strict=False))
        return ConvolutionNetwork(self._gestures, layers, *arrays[-1])


def _gather_taps(values: torch.Tensor, lags: tuple[int, ...]) -> torch.Tensor:
    """Concatenate the lagged values, (sequences, ticks, taps * width). The first tick fills the past."""
    tick_count = values.shape[1]
    padded = torch.cat((values[:, :1].expand(-1, lags[-1], -1), values), dim=1)
    return torch.cat([padded[:, lags[-1] - lag :][:, :tick_count] if lag else values for lag in lags], dim=2)


def _apply_muon_step(matrix: torch.Tensor, momentum: torch.Tensor, rate: float) -> None:
    """Step along the orthogonalised momentum, in place.

    `torch.optim.Muon` computes in bfloat16, which on a processor without it triples the training time.
    """
    assert matrix.grad is not None
    update = matrix.grad.lerp(momentum.lerp_(matrix.grad, 1 - _MOMENTUM), _MOMENTUM)
    update /= update.norm() + 1e-12
    for _ in range(5):  # Newton-Schulz iterations
        gram = update @ update.T
        update = 3.4445 * update + (2.0315 * gram @ gram - 4.775 * gram) @ update
    matrix.data.mul_(1 - rate * _WEIGHT_DECAY).sub_(update, alpha=rate)


@configure_torch()
def fit_network(
    sampler: BatchSampler,
    recipe: Recipe,
    step_count: int,
    seed: int,
    report_progress: ProgressCallback,
) -> ConvolutionNetwork:
    """Train a network on one thread.

    Parameters
    ----------
    sampler
        The source of batches.
    recipe
        The gestures and the layers.
    step_count
        The number of optimiser steps.
    seed
        Seeds the initial weights and the dropout.
    report_progress
        Called after each step.
    """
    torch.manual_seed(seed)
    network = _Network(sampler.draw_batch(128).inputs, recipe)
    matrices = [parameter for parameter in network.layers.parameters() if parameter.ndim == 2]
    others = [parameter for parameter in network.parameters() if all(parameter is not m for m in matrices)]
    momenta = [torch.zeros_like(matrix) for matrix in matrices]
    adam = torch.optim.Adam(others)
    for step in range(step_count):
        inputs, targets, weights = map(torch.from_numpy, sampler.draw_batch(_SEQUENCES_PER_BATCH))
        losses = functional.binary_cross_entropy_with_logits(
            network(inputs), targets, weights * _OUTPUT_WEIGHTS, reduction="none"
        )
        sampler.report_losses(losses.detach()[:, :, 0].sum(dim=(1, 2)).numpy())
        network.zero_grad()
        torch.autograd.backward(losses.mean() * len(recipe.gestures))
        torch.nn.utils.clip_grad_norm_(network.parameters(), 0.5)
        rate_scale = float(np.interp(step / step_count, (0, 0.02, 0.3, 1), (0.1, 1, 1, 0.01)))
        adam.param_groups[0]["lr"] = _ADAM_RATE * rate_scale
        adam.step()
        for matrix, momentum in zip(matrices, momenta, strict=True):
            _apply_muon_step(matrix, momentum, _MUON_RATE * rate_scale)
        report_progress(step + 1, step_count)
    return network.export()
