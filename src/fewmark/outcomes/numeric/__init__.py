"""A number, such as days to labour."""

from fewmark.outcomes.numeric.outcome import Numeric

__all__ = ["Numeric"]
