"""A random forest as flat arrays. scikit-learn's own trees can be stored only as executable pickles."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from kinact.recognition.schema import Field, pack_array
from kinact.utils.arrays import FloatArray, IntArray

VOTE_EXPONENT = 2.0  # minimises the log loss on held-out subjects; vote fractions are underconfident
_MAX_TREES = 1000


@dataclass(frozen=True, eq=False)
class Tree:
    """A decision tree whose nodes follow their parents.

    Parameters
    ----------
    children
        The left and right child of each node, shape (nodes, 2); -1 at a leaf.
    values
        The feature index that a node tests, or the class of a leaf, shape (nodes,).
    thresholds
        The largest feature value that selects the left child, shape (nodes,).
    """

    children: IntArray
    values: IntArray
    thresholds: FloatArray

    def predict_codes(self, descriptors: FloatArray) -> IntArray:
        """Return each clip's class: (clips, features) -> (clips,)."""
        nodes = np.zeros(len(descriptors), np.intp)
        while len(rows := np.flatnonzero(self.children[nodes, 0] >= 0)):
            current = nodes[rows]
            is_right = descriptors[rows, self.values[current]] > self.thresholds[current]
            nodes[rows] = self.children[current, is_right.astype(np.intp)]
        return self.values[nodes]


@dataclass(frozen=True, eq=False)
class Forest:
    """A majority vote of decision trees.

    Parameters
    ----------
    trees
        The trees.
    class_count
        The number of classes.
    """

    KIND: ClassVar[str] = "forest"

    trees: tuple[Tree, ...]
    class_count: int

    def compute_logits(self, descriptors: FloatArray) -> FloatArray:
        """Return unnormalised log probabilities: (clips, features) -> (clips, classes)."""
        votes = np.ones((len(descriptors), self.class_count))
        for tree in self.trees:
            votes[np.arange(len(votes)), tree.predict_codes(descriptors)] += 1
        logits: FloatArray = VOTE_EXPONENT * np.log(votes)
        return logits

    def to_data(self) -> dict[str, Any]:
        """Return the stored form: per tree, a row of children, value and threshold per node."""
        tables = (np.column_stack((tree.children, tree.values, tree.thresholds)) for tree in self.trees)
        return {"trees": [pack_array(table.astype(np.float32)) for table in tables]}

    @classmethod
    def from_data(cls, stored: Field, feature_count: int, class_count: int) -> Self:
        """Validate `stored` against `feature_count` and `class_count`, and rebuild the classifier."""
        tables = stored["trees"].as_list(1, _MAX_TREES)
        return cls(tuple(_parse_tree(table, feature_count, class_count) for table in tables), class_count)


def fit_forest(descriptors: FloatArray, codes: IntArray, random_state: int | None) -> Forest:
    """Train a `Forest` of 100 unpruned trees.

    Parameters
    ----------
    descriptors
        Shape (clips, features), float32.
    codes
        Each clip's class, numbered from zero, shape (clips,).
    random_state
        The seed.
    """
    forest = RandomForestClassifier(random_state=random_state).fit(descriptors, codes)
    trees = tuple(
        Tree(
            np.column_stack((tree.children_left, tree.children_right)),
            np.where(tree.children_left < 0, tree.value[:, 0].argmax(axis=1), tree.feature),
            tree.threshold.astype(np.float32),
        )
        for tree in (estimator.tree_ for estimator in forest.estimators_)
    )
    return Forest(trees, len(forest.classes_))


def _parse_tree(stored: Field, feature_count: int, class_count: int) -> Tree:
    table = stored.as_array(None, 4)
    indices = table[:, :3].clip(-1, 2**30).astype(np.intp)
    children, values = indices[:, :2], indices[:, 2]
    is_leaf = children[:, 0] < 0
    has_valid_children = ((children > np.arange(len(table))[:, None]) & (children < len(table))).all(axis=1)
    has_valid_value = (values >= 0) & (values < np.where(is_leaf, class_count, feature_count))
    if not len(table) or not (has_valid_value & (is_leaf | has_valid_children)).all():
        stored.reject("a tree whose nodes follow their parents, with feature and class indices in range")
    return Tree(children, values, table[:, 3])
