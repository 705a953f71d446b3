from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinact.errors import KinactError
from kinact.outputs.keys.keymap import find_label, read_keymap, resolve_bindings

KEY_NAMES = ("right", "left", "ctrl", "shift", "page_down", "f5", "esc")
LABELS = ("push-right", "duck", "kick")


def read_bindings(directory, text):
    (path := directory / "keys.csv").write_bytes(text.encode())
    return read_keymap(path, KEY_NAMES)


def read_chords(directory, text, labels=LABELS):
    bindings = resolve_bindings(read_bindings(directory, text), labels)
    return {label: binding.chord for label, binding in bindings.items()}


@pytest.mark.parametrize(
    "text",
    [
        "push-right,right\nduck,ctrl+z\nkick,page_down",
        "\ufeffGesture;Key\r\npush-right;Right\r\n;\r\nduck;Ctrl + Z\r\nkick;Page Down\r\nbow;\r\n",
        "My slides,,\n\nKey,Gesture,Note\nright arrow,push-right,next\ncontrol+z,duck,\nPgDn,kick,\n",
        ",push-right,,right\n,duck,,ctrl+z\n,kick,,page down\n",
        "# for the talk\nPush Right = RIGHT\nduck = ctrl+z\nkick = pagedown\n",
        'push-right: →\nduck: "ctrl+z"\nkick: page-down\n',
        "push-right\tright\t\nduck\tctrl+z\t\nkick\tpage down\t\nkick\tPgDn\t\n",
    ],
)
def test_read_keymap_accepts_common_dialects(tmp_path, text):
    assert read_chords(tmp_path, text) == {
        "push-right": ("right",),
        "duck": ("ctrl", "z"),
        "kick": ("page_down",),
    }


@pytest.mark.parametrize("comment", ["# slides: my talk", '"# slides, for my talk",', "#"])
def test_read_keymap_ignores_separators_in_comments(tmp_path, comment):
    assert read_chords(tmp_path, f"{comment}\r\nduck,right\r\n") == {"duck": ("right",)}


def test_read_keymap_accepts_punctuation_keys(tmp_path):
    text, labels = 'a,+\nb,ctrl++\nc,","\nd,comma\ne,=\nf,;\n\'=1+1,7', [*"abcdef", "=1+1"]
    chords = [("+",), ("ctrl", "+"), (",",), (",",), ("=",), (";",), ("7",)]
    assert read_chords(tmp_path, text, labels) == dict(zip(labels, chords, strict=True))


@pytest.mark.parametrize(
    "text",
    [
        "duck,hold shift\nkick,left",
        "duck,shift,Hold\nkick,left,",
        "gesture,key\nduck,shift,hold\nkick,left",
        "gesture,key,mode\nduck,shift,hold\nkick,left,press",
        "Hold?;Gesture;Key\nYes;duck;shift\n;kick;left",
    ],
)
def test_read_keymap_accepts_hold_spellings(tmp_path, text):
    expected = [("duck", ("shift",), True), ("kick", ("left",), False)]
    assert [binding[:3] for binding in read_bindings(tmp_path, text)] == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "maps no gesture"),
        ("duck,right\nkick,rihgt", "line 2: 'rihgt' is not a key. Did you mean right"),
        ("duck,ctrl+", "is not a key"),
        ("duck right", "line 1: .* found only 'duck right'"),
        ("duck,ctrl,z", "too many cells"),
        ("gesture,key\npush-right,ctrl,right", "line 2: there are too many cells"),
        ("gesture,key,\npush-right,ctrl,right", "line 2: there are too many cells"),
        ("gesture,key,note\npush-right,ctrl,right", "line 2: 'ctrl' and 'right' are in two cells"),
        ("gesture,key,mode\npush-right,ctrl,right", "line 2: the mode is 'right'"),
        ("gesture,key\nduck,left\npush-right,,", "line 3: .* write comma"),
        ("gesture;key\nduck;left\npush-right;;", "line 3: .* semicolon"),
        ("duck,left\nDuck,right", "line 2: 'Duck' already has another key"),
        ("duck,left\nduck,hold left", "line 2: 'duck' already has another key"),
        ("duck,echo hello", "is not a key"),
        ("duck,\x0e", "is not a key"),
    ],
)
def test_read_keymap_names_line_and_cause(tmp_path, text, message):
    with pytest.raises(KinactError, match=message):
        read_chords(tmp_path, text)


def test_unused_lines_are_reported(tmp_path, caplog):
    assert read_chords(tmp_path, "gesture,key\nduck,left\nkick,\nmoonwalk,f5") == {"duck": ("left",)}
    assert caplog.messages == [
        "keys.csv, line 3: 'kick' has no key, so it presses nothing.",
        "keys.csv, line 4: the model has no gesture 'moonwalk'. It has push-right, duck, kick.",
    ]


@given(
    st.lists(
        st.sampled_from([*",;=:+\"\n\r #'İ", "gesture", "key", "hold", "duck", "ctrl", "z"]), max_size=14
    )
)
def test_read_keymap_returns_valid_keys_or_raises(tmp_path_factory, pieces):
    with suppress(KinactError):
        bindings = read_bindings(tmp_path_factory.getbasetemp(), "".join(pieces))
        assert all(len(key) == 1 or key in KEY_NAMES for binding in bindings for key in binding.chord)


def test_find_label_normalizes_unless_ambiguous():
    labels = ("push-right", "Wave", "wave", "👋", "café")
    matches = [find_label(name, labels) for name in ("Push Right", "wave", "WAVE", "👋", "🙂", "CAFE\u0301")]
    assert matches == ["push-right", "wave", None, "👋", None, "café"]
