"""The signature: its formula, its rule, its card and its file."""

from fewmark.signature.rule import UNDECIDED
from fewmark.signature.signature import Signature

__all__ = ["UNDECIDED", "Signature"]
