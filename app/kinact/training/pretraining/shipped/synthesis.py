"""Synthetic arm gestures and near misses, in more styles than the datasets show.

They are independent of the simulated performer. Every path is the right wrist's, relative to its
shoulder, in metres: x outwards, y up, z backwards. Durations are in seconds.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from kinact.skeleton.resampling import TICKS_PER_SECOND
from kinact.training.pretraining.kinematics import LEFT_ARM, RIGHT_ARM, compute_wrists, normalize, solve_arm
from kinact.training.pretraining.shipped.clips import Ambiguity, Clip, Mark
from kinact.training.pretraining.shipped.controls_labels import (
    RAISE_DELAY_TICKS,
    SWIPE_DELAY_TICKS,
    SWIPES,
    T_POSE_DELAY_TICKS,
    WAVE_DELAY_TICKS,
)
from kinact.utils.arrays import FloatArray

_MIRROR = np.array((-1, 1, 1))


class _Path:
    """A wrist path under construction, as a sum of minimum-jerk strokes that may overlap in time."""

    def __init__(self, rest: FloatArray, rng: np.random.Generator) -> None:
        self.rng, self.rest, self.position = rng, rest, rest
        self.tick = rng.uniform(2, 10)
        self.marks: list[Mark] = []
        self.ambiguities: list[Ambiguity] = []
        self.is_two_handed = False
        self._pace = np.exp(rng.normal(0, 0.2))
        self._strokes: list[tuple[float, float, FloatArray, FloatArray]] = []

    def draw_point(self, low: ArrayLike, high: ArrayLike) -> FloatArray:
        return np.asarray(self.rng.uniform(np.asarray(low), np.asarray(high)))

    def move(self, target: FloatArray, seconds: float | None = None, bulge: ArrayLike | None = None) -> float:
        """Append a stroke that is displaced by `bulge` at its middle, and return its first tick."""
        offset = target - self.position
        distance = float(np.linalg.norm(offset))
        if seconds is None:
            seconds = (0.35 + 0.6 * distance) * self._pace * self.rng.uniform(0.8, 1.25)
        if bulge is None:
            bulge = self.rng.normal(0, 0.06 * distance, 3)
            if self.position[1] * target[1] < 0 and distance > 0.6:  # around the shoulder, not through it
                bulge += self.draw_point((0, 0, -0.45), (0.3, 0, -0.15))
        start = self.tick
        self._strokes.append((start, seconds * TICKS_PER_SECOND, offset, np.asarray(bulge)))
        self.position, self.tick = target, start + seconds * TICKS_PER_SECOND
        return start

    def pause(self, min_seconds: float, max_seconds: float) -> None:
        """Wait. A negative duration blends the previous stroke into the next."""
        self.tick += self.rng.uniform(min_seconds, max_seconds) * TICKS_PER_SECOND

    def sample(self) -> FloatArray:
        starts, durations, offsets, bulges = map(np.array, zip(*self._strokes, strict=True))
        phases = np.clip((np.arange(int(self.tick) + 1)[:, None] - starts) / durations, 0, 1)
        eased = phases**3 * (10 - 15 * phases + 6 * phases**2)
        return np.asarray(self.rest + eased @ offsets + (4 * eased * (1 - eased)) @ bulges)


def _add_swipes(path: _Path) -> None:
    """Swipe once or several times, returning lower, nearer the body or more slowly in between."""
    rng = path.rng
    is_outward, y, z = rng.random() < 0.5, rng.uniform(-0.27, 0.2), rng.uniform(-0.48, -0.22)
    inner_x = rng.uniform(-0.42, -0.05)
    outer_x = rng.uniform(max(inner_x + 0.3, 0.08), 0.52)
    ends = np.array(((inner_x, y, z), (outer_x, y, z * rng.uniform(0.3, 1))))[:: 1 if is_outward else -1]
    seconds = rng.uniform(0.4, 1.25)
    for index in range(rng.choice((1, 1, 1, 2, 3))):
        first, last = ends + rng.normal(0, (0.03, 0.05, 0.03), (2, 3))
        if index and rng.random() < 0.6:
            bulge = path.draw_point((0, -0.25, 0), (0, -0.02, 0.18))
            path.move(first, seconds * rng.uniform(1.0, 1.7), bulge)
        else:
            if index:
                path.move(path.rest)
                path.pause(-0.2, 0.6)
            path.move(first)
        path.pause(*((-0.3, 0.1) if rng.random() < 0.7 else (0.1, 0.9)))
        start = path.move(last, seconds, path.draw_point((0, -0.03, -0.2), (0, 0.14, 0)))
        duration = path.tick - start
        action_point = start + 0.75 * duration + SWIPE_DELAY_TICKS
        path.marks.append(
            Mark(SWIPES[is_outward], start + 0.15 * duration, action_point, action_point + 4, 3)
        )
        path.pause(*((-0.25, 0.1) if rng.random() < 0.7 else (0.1, 0.9)))
    if rng.random() < 0.3:  # the arm comes back part of the way before it drops
        partial = path.position + rng.uniform(0.3, 0.9) * (ends[0] - path.position)
        path.move(partial + path.draw_point((0, -0.2, 0), (0, -0.03, 0.15)), seconds * rng.uniform(1, 1.5))
        path.pause(-0.35, 0)


def _add_wave(path: _Path) -> None:
    rng = path.rng
    centre = path.draw_point((0.0, -0.08, -0.33), (0.33, 0.45, -0.08))
    amplitude = np.exp(rng.uniform(np.log(0.025), np.log(0.16 + 0.4 * max(centre[1], 0))))
    seconds = (0.17 + 1.1 * amplitude) * rng.uniform(0.8, 1.5)
    axis = np.array((1, rng.normal(-0.15, 0.2), rng.normal(0.1, 0.3))) * amplitude * rng.choice((-1, 1))
    start = path.move(centre + axis * rng.uniform(0, 1))
    path.pause(-0.2, 0.1)
    turns = [path.tick]
    for index in range(max(int(rng.integers(3, 11)), int(0.9 / seconds) + 1)):
        target = centre - (-1) ** index * axis * rng.uniform(0.75, 1.2) + rng.normal(0, 0.008, 3)
        path.move(target, 1.3 * seconds, (0, 0.25 * amplitude, 0))
        path.tick -= 0.3 * seconds * TICKS_PER_SECOND
        turns.append(path.tick)
    action_point = max(turns[2] + 2, turns[0] + WAVE_DELAY_TICKS - 3)
    path.marks.append(Mark("wave", start + 3, action_point, path.tick + 2, 4))
    path.pause(*((0, 0.1) if rng.random() < 0.75 else (0.2, 1.0)))


def _add_hold(path: _Path, label: str, target: FloatArray, delay_ticks: int, bulge: ArrayLike | None) -> None:
    start = path.move(target, None, bulge)
    arrival = start + 0.8 * (path.tick - start)
    path.pause(*((0.45, 1.5) if path.rng.random() < 0.7 else (1.5, 6)))
    path.marks.append(
        Mark(
            label,
            start + 2,
            min(arrival + delay_ticks, path.tick + 3),
            path.tick + 3,
            2 if label == "raise-hand" else 5,
        )
    )


def _add_raised_hand(path: _Path) -> None:
    target = path.draw_point((-0.03, 0.22, -0.28), (0.28, 0.65, 0.0))
    _add_hold(path, "raise-hand", target, RAISE_DELAY_TICKS, None)


def _add_t_pose(path: _Path) -> None:
    path.is_two_handed = True
    bulge = path.draw_point((-0.05, -0.14, -0.25), (0.15, 0, 0))
    target = path.draw_point((0.55, -0.16, -0.2), (0.75, 0.18, 0.05))
    _add_hold(path, "t-pose", target, T_POSE_DELAY_TICKS, bulge)
    path.move(path.rest, None, bulge)


def _add_pushes(path: _Path) -> None:
    rng = path.rng
    path.is_two_handed = rng.random() < 0.12
    near = path.draw_point((-0.1, -0.2, -0.3), (0.15, 0.1, -0.14))
    path.move(near)
    for _ in range(rng.choice((1, 1, 1, 2, 3))):
        path.pause(*((-0.25, 0.1) if rng.random() < 0.6 else (0.1, 0.8)))
        far = path.draw_point((-0.14, max(near[1] - 0.05, -0.15), -0.7), (0.1, near[1] + 0.14, -0.52))
        start = path.move(far, rng.uniform(0.42, 0.95))
        action_point = start + 0.8 * (path.tick - start) + 2
        path.pause(*((-0.05, 0.4) if rng.random() < 0.85 else (0.4, 2.5)))
        path.marks.append(Mark("push", start + 1, action_point, max(path.tick, action_point) + 3, 3))
        if rng.random() < 0.35:
            return
        path.move(near, rng.uniform(0.4, 0.9))
    path.pause(-0.25, 0.3)


def _add_punches(path: _Path) -> None:
    guard = path.draw_point((-0.1, -0.25, -0.25), (0.1, 0.1, -0.1))
    path.move(guard)
    for _ in range(path.rng.integers(1, 4)):
        path.pause(0, 0.5)
        path.move(path.draw_point((-0.25, -0.1, -0.7), (0.05, 0.15, -0.55)), path.rng.uniform(0.16, 0.27))
        path.move(guard, path.rng.uniform(0.2, 0.5))


def _add_pointing(path: _Path) -> None:
    """Lift a nearly straight arm in any direction, and hold it there."""
    azimuth, elevation = path.rng.uniform(-0.8, 1.7), path.rng.uniform(-0.6, 0.35)
    direction = np.array((np.sin(azimuth), np.tan(elevation), -np.cos(azimuth)))
    target = normalize(direction) * path.rng.uniform(0.52, 0.7)
    bulge = normalize(target + path.rest) * path.rng.uniform(0.05, 0.17)
    path.is_two_handed = abs(azimuth) < 0.6 and path.rng.random() < 0.15
    path.move(target, None, bulge)
    path.pause(0.9 if abs(azimuth) < 0.5 else 0, 2.8)
    path.move(path.rest, None, bulge)


def _add_self_touch(path: _Path) -> None:
    """Touch the face, hair, chest or other arm, as in scratching or adjusting glasses."""
    rng = path.rng
    centre = path.draw_point((-0.2, -0.05, -0.2), (-0.03, 0.27, 0.0))
    if rng.random() < 0.35:
        centre = path.draw_point((-0.35, -0.35, -0.22), (-0.1, -0.05, -0.12))
    path.is_two_handed = centre[1] < -0.1 and rng.random() < 0.3
    path.move(centre)
    for _ in range(rng.integers(6)):
        path.move(centre + rng.normal(0, 0.02, 3), rng.uniform(0.15, 0.5))
    path.pause(0, 2)


def _add_still_hand(path: _Path) -> None:
    """Hold the hand up at shoulder height, where it would wave."""
    path.ambiguities.append(Ambiguity("raise-hand"))
    path.move(path.draw_point((-0.05, -0.1, -0.33), (0.33, 0.2, -0.1)))
    path.pause(0.5, 3.5)


def _add_zigzag(path: _Path) -> None:
    """Draw steep strokes in the air, as in the letters A, M and X."""
    rng = path.rng
    centre, height = path.draw_point((-0.1, -0.05, -0.48), (0.15, 0.15, -0.3)), rng.uniform(0.13, 0.28)
    for index in range(first := rng.integers(2), first + rng.integers(3, 6)):
        path.move(centre + height * np.array((rng.uniform(-0.8, 0.8), (-1) ** index, 0)))
        path.pause(-0.15, 0.2)


def _add_gesticulation(path: _Path) -> None:
    """Make small or vertical movements in front of the body."""
    rng = path.rng
    centre = path.draw_point((-0.15, -0.38, -0.4), (0.25, -0.05, -0.2))
    extent = np.array((0.08, rng.uniform(0.05, 0.25), 0.05))
    path.is_two_handed = rng.random() < 0.3
    for _ in range(rng.integers(2, 8)):
        path.move(centre + rng.uniform(-1, 1, 3) * extent)
        path.pause(-0.2, 0.3)


def _add_circles(path: _Path) -> None:
    rng = path.rng
    centre, radius = path.draw_point((-0.1, -0.1, -0.45), (0.2, 0.15, -0.3)), rng.uniform(0.12, 0.28)
    angles = rng.uniform(0, 2 * np.pi) + rng.choice((-1, 1)) * np.pi / 3 * np.arange(rng.integers(7, 14))
    points = centre + radius * np.c_[np.cos(angles), rng.uniform(0.9, 1.3) * np.sin(angles), 0 * angles]
    path.move(points[0])
    seconds = rng.uniform(0.35, 0.7)
    for point in points[1:]:
        path.move(point, seconds, (0, 0, 0))
        path.tick -= 0.55 * seconds * TICKS_PER_SECOND
    path.pause(0.2, 0.4)


def _add_clapping(path: _Path) -> None:
    rng = path.rng
    path.is_two_handed = True
    closed = path.draw_point((-0.16, -0.3, -0.42), (-0.11, 0.05, -0.22))
    opened, seconds = closed + path.draw_point((0.06, -0.03, 0), (0.4, 0.03, 0.08)), rng.uniform(0.17, 0.45)
    path.move(opened)
    for index in range(rng.integers(1, 10)):
        path.move(opened if index % 2 else closed, seconds)


def _add_stretch(path: _Path) -> None:
    """Raise both arms overhead without stopping at shoulder height."""
    path.is_two_handed = True
    path.ambiguities += [Ambiguity(label) for label in ("lift-arms", "beat-both", "had-enough")]
    path.move(path.draw_point((0, 0.35, -0.2), (0.3, 0.65, 0.05)))
    path.pause(0, 2)


_STYLES: dict[Callable[[_Path], None], float] = {
    _add_swipes: 6,
    _add_wave: 3,
    _add_raised_hand: 1.5,
    _add_t_pose: 1.2,
    _add_pushes: 2,
    _add_pointing: 1.5,
    _add_self_touch: 1.5,
    _add_gesticulation: 1,
    _add_circles: 0.8,
    _add_clapping: 0.8,
    _add_stretch: 0.4,
    _add_still_hand: 0.9,
    _add_zigzag: 0.7,
    _add_punches: 0.4,
}
_STYLE_PROBABILITIES = np.array(list(_STYLES.values())) / sum(_STYLES.values())


def synthesize_clip(body: FloatArray, rng: np.random.Generator) -> Clip:
    """Return a random right-handed or two-handed movement, with `controls` labels.

    Parameters
    ----------
    body
        Poses of a real person at rest, shape (ticks, bones + 1, 3). They are looped.
    rng
        The source of randomness.
    """
    rest = compute_wrists(body[0])[1].astype(float)
    if rng.random() < 0.15:  # on a desk or a lap
        rest = rng.uniform((-0.1, -0.42, -0.35), (0.08, -0.3, -0.2))
    path = _Path(rest * (1 + 0.15 * (np.linalg.norm(rest) > 0.5)), rng)  # `solve_arm` shortens a long reach
    list(_STYLES)[rng.choice(len(_STYLES), p=_STYLE_PROBABILITIES)](path)
    path.move(path.rest)
    path.pause(0.1, 0.5)
    wrists = path.sample()
    period = 2 * len(body) - 2
    poses = body[np.abs((np.arange(len(wrists)) + period // 2) % period - period // 2)]
    poses[:, -1] *= 0.5
    pole = rng.normal((0.55, -0.8, 0.4), 0.22)
    poses[:, RIGHT_ARM] = solve_arm(wrists, pole)
    if path.is_two_handed:
        poses[:, LEFT_ARM] = solve_arm(wrists + rng.normal(0, 0.025, 3), pole) * _MIRROR
    return Clip(poses, tuple(path.marks), tuple(path.ambiguities))
