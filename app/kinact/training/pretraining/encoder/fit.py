"""Contrastive training of the encoder through a differentiable alignment."""

from itertools import pairwise

import numpy as np
import torch

from kinact.features.limbs import FEATURE_COUNT
from kinact.recognition.matching.encoder import Encoder
from kinact.training.pretraining.encoder.batches import SEQUENCE_LENGTH, Batch, BatchSampler
from kinact.training.pretraining.encoder.clips import ARM, BODY, ClipPool
from kinact.training.pretraining.torch_settings import configure_torch
from kinact.utils.arrays import FloatArray
from kinact.utils.console import ProgressCallback

LAYER_SIZES = (FEATURE_COUNT, 192, 160, 32)
_CLASSES_PER_BATCH = {ARM: 64, BODY: 40}
_BODY_STEP_FRACTION = 0.35
_LEARNING_RATE, _WEIGHT_DECAY = 4e-3, 0.05
_TEMPERATURE = 0.07
_ALIGNMENT_SOFTNESS = 0.2
_STEP_PROBABILITIES = (0.25, 0.5, 0.25)  # of advancing by 0, 1 or 2 positions
# The second loss term pushes matches below this cost and others above it, so that one threshold fits all.
_BOUNDARY_COST, _BOUNDARY_WEIGHT = 0.42, 0.5


@configure_torch()
def fit_encoder(
    pools: tuple[ClipPool, ClipPool], step_count: int, seed: int, progress: ProgressCallback
) -> Encoder:
    """Train both networks on one thread.

    Parameters
    ----------
    pools
        From `collect_clips`.
    step_count
        Optimiser steps of the arm network; the other takes a fixed fraction of them.
    seed
        Seeds the initial weights and every batch.
    progress
        Called after each step.
    """
    torch.manual_seed(seed)
    body_steps = max(int(step_count * _BODY_STEP_FRACTION), 1)
    networks = []
    for network, first_step, steps in ((ARM, 0, step_count), (BODY, step_count, body_steps)):
        rng = np.random.default_rng((seed, network))
        sampler = BatchSampler(pools[network], network, _CLASSES_PER_BATCH[network], rng)
        networks.append(
            _fit_network(sampler, range(first_step, first_step + steps), step_count + body_steps, progress)
        )
    arrays = tuple(np.stack(pair).astype(np.float32) for pair in zip(*networks, strict=True))
    return Encoder(arrays[::2], arrays[1::2])


def _fit_network(
    sampler: BatchSampler, steps: range, total: int, progress: ProgressCallback
) -> list[FloatArray]:
    """Return each layer's weights (inputs, outputs) and bias, with the input's standardisation folded in."""
    sample = np.concatenate([sampler.draw_batch().features for _ in range(8)]).reshape(-1, FEATURE_COUNT)
    mean, scale = sample.mean(axis=0), sample.std(axis=0) + 0.15
    layers = [torch.nn.Linear(*sizes) for sizes in pairwise(LAYER_SIZES)]
    model = torch.nn.Sequential(layers[0], torch.nn.ReLU(), layers[1], torch.nn.ReLU(), layers[2])
    optimizer = torch.optim.AdamW(model.parameters(), _LEARNING_RATE, weight_decay=_WEIGHT_DECAY)
    for step in steps:
        fraction = (step - steps.start + 1) / len(steps)
        optimizer.param_groups[0]["lr"] = _LEARNING_RATE * min(fraction / 0.03, 1.02 - fraction)
        batch = sampler.draw_batch()
        embeddings = torch.nn.functional.normalize(
            model(torch.from_numpy((batch.features - mean) / scale)), dim=-1
        )
        optimizer.zero_grad()
        torch.autograd.backward(_compute_loss(embeddings, batch))
        optimizer.step()
        progress(step + 1, total)
    arrays = [array.detach().numpy().T for layer in layers for array in (layer.weight, layer.bias)]
    arrays[0] = arrays[0] / scale[:, None]
    arrays[1] = arrays[1] - mean @ arrays[0]
    return arrays


def compute_alignment_costs(queries: torch.Tensor, templates: torch.Tensor) -> torch.Tensor:
    """Return the soft DTW cost per position, over 1 - cosine, of every query against every template.

    Parameters
    ----------
    queries, templates
        Unit vectors of shape (count, SEQUENCE_LENGTH, size).
    """
    transitions = torch.zeros(SEQUENCE_LENGTH, SEQUENCE_LENGTH)
    for step, probability in enumerate(_STEP_PROBABILITIES):
        transitions.diagonal(step).fill_(probability)
    columns = templates.flatten(0, 1).T / _ALIGNMENT_SOFTNESS
    paths = torch.zeros(len(queries) * len(templates), SEQUENCE_LENGTH)
    paths[:, 0] = 1
    for position in queries.unbind(1):
        paths = (paths @ transitions) * torch.exp(position @ columns).view(-1, SEQUENCE_LENGTH)
    totals = paths[:, -2:].sum(dim=1).view(len(queries), -1) / 0.3  # the mass that ends there by chance
    return 1 - _ALIGNMENT_SOFTNESS * torch.log(totals + 1e-35) / SEQUENCE_LENGTH


def _compute_loss(embeddings: torch.Tensor, batch: Batch) -> torch.Tensor:
    logits = (_BOUNDARY_COST - compute_alignment_costs(embeddings[:, 0], embeddings[:, 1])) / _TEMPERATURE
    logits = logits.masked_fill(torch.from_numpy(batch.is_ambiguous), -50)
    matches = logits.diagonal()
    ranking = (logits.logsumexp(0) + logits.logsumexp(1)) / 2 - matches
    others = logits.masked_fill(torch.eye(len(logits), dtype=torch.bool), -50)
    softplus = torch.nn.functional.softplus
    return (ranking + _BOUNDARY_WEIGHT * (softplus(-matches) + softplus(others.logsumexp(1)))).mean()
