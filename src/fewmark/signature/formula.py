"""The formula: from a few features' values to a score."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import get_args

from fewmark.errors import FewmarkError, listed
from fewmark.settings.signature import DataType, Language
from fewmark.signature.languages import COEFFICIENTS
from fewmark.signature.transforms import (
    LEARNED,
    Cut,
    Points,
    Transform,
    exactly,
    fixed_transform,
    in_decimals,
)


@dataclass(frozen=True)
class Formula:
    coefficients: Mapping[str, int]
    _: KW_ONLY
    language: Language = "ter"
    data_type: DataType = "raw"
    epsilon: float = 1e-5
    transforms: Mapping[str, Transform] = field(default_factory=dict)
    # With several classes, each has a score: its start, and its points for every cut that is passed.
    class_points: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    class_starts: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        for name, allowed in (("language", get_args(Language)), ("data_type", get_args(DataType))):
            if getattr(self, name) not in allowed:
                raise FewmarkError(
                    f"{name} should be one of {listed(allowed, 9)}; got {getattr(self, name)!r}"
                )
        if not self.coefficients:
            raise FewmarkError("A signature needs at least one feature")
        if wrong := set(self.coefficients.values()) - set(COEFFICIENTS[self.language]):
            allowed_text = ", ".join(map(str, sorted(COEFFICIENTS[self.language])))
            raise FewmarkError(f"The {self.language} language has {allowed_text}; got {wrong.pop()}")
        if self.data_type == "points" and self.language != "ter":
            raise FewmarkError(f"A points card has the language ter; got {self.language}")
        if not 0 < self.epsilon < float("inf"):
            raise FewmarkError(f"epsilon should be above 0; got {self.epsilon}")
        unlearned = sorted(self.coefficients.keys() - self.transforms.keys())
        if self.data_type in LEARNED and unlearned:
            raise FewmarkError(
                f"{self.data_type} must be learned first, and is missing for {listed(unlearned)}"
            )

        if self.class_starts or self.class_points:
            lengths = {len(self.class_points.get(name, ())) for name in self.coefficients}
            if lengths != {len(self.class_starts)} or self.data_type != "points":
                raise FewmarkError(
                    "A card for classes needs cuts for each feature, and points for each class"
                )

    def __len__(self) -> int:
        return len(self.coefficients)

    def transform_of(self, feature: str) -> Transform:
        if self.data_type in LEARNED:
            return self.transforms[feature]
        return fixed_transform(self.data_type, self.epsilon)

    def weight_of(self, feature: str) -> int:
        """Its coefficient or, on a points card, the points of its highest range."""
        transform = self.transform_of(feature)
        most = transform.points[-1] if isinstance(transform, Points) else 1
        return max(self.class_points.get(feature, [int(self.coefficients[feature])]), key=abs) * most

    @property
    def weights(self) -> dict[str, int]:
        """Each feature's `weight_of`, the heaviest first."""
        names = sorted(self.coefficients, key=lambda name: -abs(self.weight_of(name)))
        return {name: self.weight_of(name) for name in names}

    def heaviest_first(self) -> list[tuple[str, int]]:
        """The features and their coefficients, those with a plus before those with a minus."""
        names = sorted(self.weights, key=lambda name: self.coefficients[name] < 0)
        return [(name, self.coefficients[name]) for name in names]

    @property
    def is_in_percent(self) -> bool:
        """Whether its cut points are printed as percentages."""
        return False

    def has_percent_cuts(self, feature: str) -> bool:
        return self.is_in_percent

    def formula(self) -> str:
        """The score on one line. It is either no valid code, or code that gives the score."""
        terms = [(coefficient, self._term(name)) for name, coefficient in self.heaviest_first()]
        if self.data_type == "points":
            starts = [f"[start: {' / '.join(map(str, self.class_starts))}]"] if self.class_starts else []
            return " + ".join([*starts, *(term for _, term in terms)])
        if self.language == "ratio":
            above = " + ".join(term for coefficient, term in terms if coefficient > 0) or "0"
            below = [term for coefficient, term in terms if coefficient < 0]
            return f"({above}) / ({' + '.join([*below, exactly(self.epsilon)])})"
        signed = [f"{'+' if coefficient > 0 else '-'} {term}" for coefficient, term in terms]
        return " ".join(signed).removeprefix("+ ")

    def _term(self, feature: str) -> str:
        name = feature if feature.isidentifier() else f"`{feature}`"
        transform = self.transform_of(feature)
        coefficient = self.coefficients[feature]
        if isinstance(transform, Points):
            as_percent = self.has_percent_cuts(feature)
            unit = "%" if as_percent else ""
            if by_class := self.class_points.get(feature):
                cuts = ", ".join(
                    f"{in_decimals(edge, as_percent=as_percent)}{unit}" for edge in transform.edges
                )
                return f"[{name} > each of {cuts}: {' / '.join(f'{points:+d}' for points in by_class)}]"
            steps = [
                f"> {in_decimals(edge, as_percent=as_percent)}{unit}: {coefficient * points:+d}"
                for edge, points in zip(transform.edges, transform.points, strict=True)
            ]
            return f"[{name} {', '.join(steps)}]"
        if isinstance(transform, Cut):  # even a 1 is written, as NumPy adds two bare comparisons as "or"
            return f"{abs(coefficient)} * {transform.term(name)}"
        return times(abs(coefficient), transform.term(name))


def times(weight: int, term: str) -> str:
    return term if weight == 1 else f"{weight} * {term}"
