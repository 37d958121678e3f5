"""Choosing features on a fold's training rows, after their gaps are filled."""

from fewmark.models.selection.methods import METHODS, Selection, SelectionQC, cap_features, select_features

__all__ = ["METHODS", "Selection", "SelectionQC", "cap_features", "select_features"]
