"""A mutated file gives a valid recording or a `KinactError`, and never another exception or a warning."""

import json
import random
import re
import warnings
from contextlib import suppress
from functools import cache

import numpy as np
import pytest

from kinact import KinactError, read, read_dataset
from tests.formats.loggers import LOGGERS
from tests.formats.published import WRITERS, write_files
from tests.formats.samples import get_wave

TOKENS = (
    *(
        "",
        "0",
        "-1",
        "1e999",
        "1e300",
        "9" * 30,
        "9" * 400,
        "nan",
        "1.5",
        "x",
        "\n",
        "\n\n1\n",
        ",",
        ";",
        "\t",
    ),
    *(" ", '"', ":", "{", "}", "[", "]", "null", "[]", "{}", "true", '"a"', "²", "٣", "\x0c", "\u2028", "\\"),
)
JSON_VALUES = (None, True, -1, 10**30, 1e300, "", "Head", [], {}, [None] * 3, [[1, 2], 3], {"z": []})
LABELS = "file,label,subject,start,end,either_side\nlog.csv,wave,1,0.1,0.2,yes\nlog.csv,none,1,0.2,0.3,\n"
NATIVE_CSV = "time,body,Head_x,Head_y,Head_z,Head_state,left_hand_state,right_hand_state\n" + "".join(
    f"0.{index}00000,7,0.1,0.5,2.5,2,2,3\n" for index in range(6)
)
OPTIONS = (*[{}] * 6, {"rate": 15}, {"units": "mm"}, {"up": "z"}, {"columns": "2:3"}, {"joints": "Head,-"})


@cache
def get_samples():
    wave = get_wave(12)
    return {
        **{writer.__name__: writer(wave) for writer in WRITERS},
        **{name: {"log.csv": logger(wave)[0]} for name, logger in LOGGERS.items()},
        "labels": {"log.csv": LOGGERS["named"](wave)[0], "labels.csv": LABELS},
        "native": {"take.csv": NATIVE_CSV},
    }


def mutate_text(text, rng):
    """Replace tokens, mostly near the start where the structure is, or every occurrence of one token."""
    tokens = re.findall(r"[\w.]+|.", text, re.DOTALL)
    for _ in range(rng.randint(1, 3)):
        index = int(rng.random() ** rng.choice((1, 4)) * len(tokens))
        replacement = rng.choice(TOKENS if rng.random() < 0.8 else tokens or TOKENS)
        if tokens and rng.random() < 0.15:
            tokens = [replacement if token == tokens[index] else token for token in tokens]
        else:
            tokens[index : index + rng.choice((0, 1, 1, 1, 2, 9, 10**6))] = [replacement]
    return "".join(tokens)


def mutate_node(node, rng):
    """Replace or delete one value at a random depth, so that the JSON stays valid."""
    if not node or not isinstance(node, list | dict) or rng.random() < 0.15:
        return rng.choice([*JSON_VALUES, [node], {"0": node}])
    key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
    if rng.random() < 0.1:
        del node[key]
    else:
        node[key] = mutate_node(node[key], rng)
    return node


def mutate_file(text, rng):
    with suppress(ValueError):
        if rng.random() < 0.7:
            return json.dumps(mutate_node(json.loads(text), rng))
    return mutate_text(text, rng)


def check_mutation(directory, files, rng):
    name = rng.choice(list(files))
    path = write_files(directory, files | {name: mutate_file(files[name], rng)})
    options = rng.choice(OPTIONS)
    with warnings.catch_warnings(action="error"):
        with suppress(KinactError):
            read_dataset(directory)
        try:
            recording = read(path, **options)
        except KinactError:
            return
    assert len(recording)
    assert len(set(recording.layout.joints)) == len(recording.layout) > 0
    assert np.isfinite(recording.positions).all()
    assert (np.diff(recording.times, prepend=0) >= 0).all()


@pytest.mark.parametrize("name", [*(writer.__name__ for writer in WRITERS), *LOGGERS, "labels", "native"])
def test_mutated_file_is_read_or_rejected(tmp_path, name):
    for seed in range(3 if name in LOGGERS and "json" not in name else 25):
        check_mutation(tmp_path / str(seed), get_samples()[name], random.Random(f"{name} {seed}"))
