"""What a model was trained on, so that an evaluation can separate seen from unseen subjects."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from kinact.recognition.schema import Field
from kinact.skeleton import Recording
from kinact.utils.names import get_natural_sort_key

FINGERPRINT_BYTES = 8
MAX_SUBJECTS = 50_000
_FINGERPRINT_ROWS = 64


def compute_fingerprint(recording: Recording) -> bytes:
    """Return a short hash that identifies a recording whatever its file is named.

    Parameters
    ----------
    recording
        A recording as it was loaded. Its first rows are hashed, rounded to millimetres.
    """
    millimetres = np.rint(recording.positions[:_FINGERPRINT_ROWS] * 1000).astype("<i4")
    return hashlib.blake2b(millimetres.tobytes(), digest_size=FINGERPRINT_BYTES).digest()


@dataclass(frozen=True)
class TrainingSource:
    """One dataset that a model was trained on.

    Parameters
    ----------
    name
        The name of the dataset's directory, without its path.
    subjects
        The subjects whose recordings were used.
    fingerprints
        The `compute_fingerprint` of each recording used.
    """

    name: str
    subjects: tuple[str, ...] = ()
    fingerprints: frozenset[bytes] = field(default=frozenset(), repr=False)

    @classmethod
    def from_fingerprints(cls, name: str, recordings: Iterable[tuple[str | None, bytes]]) -> Self:
        """Describe the dataset `name` from the subject, or None, and fingerprint of each of `recordings`."""
        pairs = list(recordings)
        subjects = sorted(sorted({subject for subject, _ in pairs if subject}), key=get_natural_sort_key)
        return cls(name or "dataset", tuple(subjects), frozenset(fingerprint for _, fingerprint in pairs))

    def to_data(self) -> dict[str, Any]:
        """Return the stored form."""
        return {
            "name": self.name,
            "subjects": list(self.subjects),
            "fingerprints": b"".join(sorted(self.fingerprints)),
        }

    @classmethod
    def from_data(cls, stored: Field) -> Self:
        """Validate `stored`, and rebuild the source."""
        hashes = stored["fingerprints"].as_bytes()
        return cls(
            stored["name"].as_text(),
            tuple(subject.as_text() for subject in stored["subjects"].as_list(0, MAX_SUBJECTS)),
            frozenset(hashes[i : i + FINGERPRINT_BYTES] for i in range(0, len(hashes), FINGERPRINT_BYTES)),
        )
