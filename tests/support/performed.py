"""Datasets acted by the simulated performer, who is a different person with each seed."""

from kinact.formats import LabelRow, write_csv, write_labels
from kinact.sources.performer import perform_gestures

ACTIONS = ("wave", "clap", "kick")


def write_people(directory, people=3, names=ACTIONS):
    """Write a recording per person, in which every action is performed twice and labelled as an interval."""
    directory.mkdir()
    rows = []
    for person in range(1, people + 1):
        recording, spans = perform_gestures(ACTIONS * 2, seed=person, intervals=True)
        write_csv(recording, directory / f"{person}.csv")
        rows += [
            LabelRow(f"{person}.csv", names[ACTIONS.index(span.label)], str(person), span.start, span.end)
            for span in spans
        ]
    write_labels(rows, directory / "labels.csv")
    return directory
