"""Languages, data types, the signature and its file, and the compiled fitness."""

from fewmark.signature.model import UNDECIDED, Signature

__all__ = ["UNDECIDED", "Signature"]
