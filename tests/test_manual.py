"""The manual's examples run, its commands and options exist, and its links resolve."""

import inspect
import re
import shlex
import shutil
from dataclasses import fields, is_dataclass
from functools import cached_property
from pathlib import Path

import pytest
import typer

from kinact.cli.main import build_app
from kinact.events import GesturePhase, GestureUpdate
from kinact.formats import read_labels
from kinact.recognition.recognizer import Recognizer
from kinact.runtime.config import build_run_config

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("models/*/*.md"), *ROOT.glob("docs/**/*.md")])
# What each example prints, by a fragment of its code. take.csv holds a duck and then a kick.
EXPECTED_OUTPUTS = {
    "print(event.label, event.time": r"duck [\d.]+.*\nkick [\d.]+.*\n",
    "update.phase ==": r"duck number 1: [\d.]+ to [\d.]+ s\nkick number 1: [\d.]+ to [\d.]+ s\n",
    "Recording.from_rows": r"\[Event.*'duck'.*'kick'.*\]\nEvent.body=7.*'duck'.*\nEvent.body=7.*'kick'.*\n",
    "train(read_dataset": r"\((?=.*'wave')(?=.*'clap')(?=.*'circle').*\)\n",
    "GridSearchCV": r"\['(wave|clap|circle)'\]\n\{'levels': [123]\}\n",
    "SensorThread": r"duck\nkick\n",
}


def find_matches(pattern):
    return [
        pytest.param(page, match, id=f"{page.stem}-{index}")
        for page in PAGES
        for index, match in enumerate(re.findall(pattern, page.read_text()))
    ]


def list_anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)$", re.sub(r"(?s)```.*?```", "", page.read_text()))
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(("page", "code"), find_matches(r"(?s)```python\n(.*?)```"))
def test_example_prints_expected_output(kinact, capsys, tmp_path, page, code):
    (expected,) = (output for fragment, output in EXPECTED_OUTPUTS.items() if fragment in code)
    shutil.copytree(ROOT / "tests/fixtures/library", tmp_path / "my-gestures")
    exec(compile(code, page.name, "exec"), {})
    assert re.fullmatch(expected, capsys.readouterr().out)


@pytest.mark.parametrize(
    ("page", "line"), find_matches(r"(?m)(?:^ {4,}|`)kinact ([a-z][^`\n]*?)(?:  |`| \\| \||$)")
)
def test_command_and_options_exist(page, line):
    name, *words = shlex.split(line)
    command = typer.main.get_command(build_app()).commands[name]
    options = {
        option for parameter in command.params for option in (*parameter.opts, *parameter.secondary_opts)
    }
    assert {word.partition("=")[0] for word in words if re.match("--?[a-z]", word)} <= options | {"--help"}


@pytest.mark.parametrize(("page", "target"), find_matches(r"\]\(([^):]+)\)"))
def test_link_resolves(page, target):
    path, _, anchor = target.partition("#")
    target_page = page.parent / path if path else page
    assert target_page.is_file()
    assert not anchor or anchor in list_anchors(target_page)


@pytest.mark.parametrize(("page", "text"), find_matches(r"(?s)```toml\n(.*?)```"))
def test_config_example_is_valid(tmp_path, page, text):
    (tmp_path / "kinact.toml").write_text(text)
    assert build_run_config({"config": tmp_path / "kinact.toml"}).source


def test_labels_example_is_read(tmp_path):
    table = re.findall(r"(?s)```csv\n(.*?)```", (ROOT / "docs/datasets.md").read_text())[0]
    (tmp_path / "labels.csv").write_text(table)
    assert [row.end for row in read_labels(tmp_path / "labels.csv")] == [None, 5.2, 9.1, None]


@pytest.mark.parametrize(
    ("heading", "instance"),
    [
        ("`Recognizer` member", Recognizer.load),
        ("`GestureUpdate` field", lambda: GestureUpdate(1, "wave", GesturePhase.START, 0, 0)),
        ("Attribute of `recognizer.model`", lambda: Recognizer.load().model),
    ],
)
def test_python_reference_matches_docstrings_and_signatures(heading, instance):
    table = re.search(rf"(?s)\| {heading} \|.*?\n\n", (ROOT / "docs/python.md").read_text())[0]
    first_cells = [row.split("|")[1] for row in table.strip().splitlines()[2:]]
    members = dict(re.findall(r"`(\w+)(\(.*?\))?`", " ".join(first_cells)))
    subject = instance()
    assert members
    for name, parameters in members.items():
        member, declaration = getattr(subject, name), getattr(type(subject), name, None)
        is_function_or_property = callable(declaration) or isinstance(declaration, property | cached_property)
        assert declaration.__doc__ if is_function_or_property else name in subject.__doc__
        if parameters:
            assert re.findall(r"(\w+)(?:=\w+)?", parameters) == list(inspect.signature(member).parameters)
    if is_dataclass(subject) and heading.endswith("field"):
        assert set(members) == {field.name for field in fields(subject)}
