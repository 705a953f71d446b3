"""Other datasets' actions as background."""

from collections.abc import Iterable
from dataclasses import replace

from kinact.formats import Dataset
from kinact.skeleton import BACKGROUND_LABEL, Span
from kinact.utils.names import normalize_name

# Published actions that are, or contain, a gesture of MSRC-12. As background they would suppress it.
EQUIVALENT_ACTIONS = {
    "bow": ("bend", "pick-up-and-throw", "tie-lace"),
    "kick": ("forward-kick", "side-kick"),
    "lift-arms": ("two-hand-wave", "shoulder-forward-elevation"),
    "throw": ("high-throw", "hammer", "hand-catch", "forward-punch", "tennis-serve"),
}


def add_background(dataset: Dataset, others: Iterable[Dataset]) -> Dataset:
    """Return `dataset` plus, as background, every recording of `others` that shows none of its gestures."""
    labels = set(map(normalize_name, dataset.labels))
    gestures = labels.union(*(EQUIVALENT_ACTIONS.get(label, ()) for label in labels))
    background = (
        replace(item, subject=None, spans=(Span(BACKGROUND_LABEL, None, None),))
        for other in others
        for item in other.items
        if not any(normalize_name(span.label) in gestures for span in item.spans)
    )
    return replace(dataset, items=(*dataset.items, *background))
