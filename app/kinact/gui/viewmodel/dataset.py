"""The lookup behind the Dataset tab's filters."""

from collections.abc import Sequence

from kinact.formats import Item
from kinact.skeleton import BACKGROUND_LABEL
from kinact.utils.names import get_natural_sort_key


def list_item_labels(item: Item) -> list[str]:
    """Return the distinct gesture labels of `item` in order, or the background label if it has none."""
    labels = dict.fromkeys(span.label for span in item.spans if span.label != BACKGROUND_LABEL)
    return list(labels) or [BACKGROUND_LABEL]


def abbreviate_labels(labels: Sequence[str]) -> str:
    """Return the first of `labels`, followed by the number of the others, as in `kick +2`."""
    return f"{labels[0]} +{len(labels) - 1}" if len(labels) > 1 else "".join(labels)


class DatasetIndex:
    """Finds a dataset's items by label and subject.

    Parameters
    ----------
    items
        The dataset's items.
    """

    def __init__(self, items: Sequence[Item] = ()) -> None:
        self.items = items
        self._indices_by_label: dict[str, list[int]] = {}
        for index, item in enumerate(items):
            for label in list_item_labels(item):
                self._indices_by_label.setdefault(label, []).append(index)
        self.labels = sorted(self._indices_by_label, key=get_natural_sort_key)
        self.subjects = sorted({item.subject for item in items if item.subject}, key=get_natural_sort_key)

    def find_items(self, label: str | None = None, subject: str | None = None) -> list[int]:
        """Return the indices of the items that have `label` and `subject`; None matches any."""
        candidates = range(len(self.items)) if label is None else self._indices_by_label[label]
        return [index for index in candidates if subject is None or self.items[index].subject == subject]
