"""The formula: from a few features' values to a score."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import get_args

from fewmark.errors import FewmarkError, listed
from fewmark.settings.signature import DataType, Language
from fewmark.signature.languages import COEFFICIENTS
from fewmark.signature.transforms import LEARNED, Transform, exactly, fixed_transform


@dataclass(frozen=True)
class Formula:
    coefficients: Mapping[str, int]
    _: KW_ONLY
    language: Language = "ter"
    data_type: DataType = "raw"
    epsilon: float = 1e-5
    transforms: Mapping[str, Transform] = field(default_factory=dict)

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
        if not 0 < self.epsilon < float("inf"):
            raise FewmarkError(f"epsilon should be above 0; got {self.epsilon}")
        unlearned = sorted(self.coefficients.keys() - self.transforms.keys())
        if self.data_type in LEARNED and unlearned:
            raise FewmarkError(
                f"{self.data_type} must be learned first, and is missing for {listed(unlearned)}"
            )

    def __len__(self) -> int:
        return len(self.coefficients)

    def transform_of(self, feature: str) -> Transform:
        if self.data_type in LEARNED:
            return self.transforms[feature]
        return fixed_transform(self.data_type, self.epsilon)

    def heaviest_first(self) -> list[tuple[str, int]]:
        """The features and their coefficients, those with a plus before those with a minus."""
        return sorted(self.coefficients.items(), key=lambda item: (item[1] < 0, -abs(item[1])))

    def formula(self) -> str:
        """The score as an expression. A comparison counts 1 when true; `rank` is looked up on the card."""
        terms = [
            (coefficient, self.transform_of(name).term(name if name.isidentifier() else f"`{name}`"))
            for name, coefficient in self.heaviest_first()
        ]
        if self.language == "ratio":
            above = " + ".join(term for coefficient, term in terms if coefficient > 0) or "0"
            below = [term for coefficient, term in terms if coefficient < 0]
            return f"({above}) / ({' + '.join([*below, exactly(self.epsilon)])})"
        signed = [f"{'+' if weight > 0 else '-'} {times(abs(weight), term)}" for weight, term in terms]
        return " ".join(signed).removeprefix("+ ")


def times(weight: int, term: str) -> str:
    return term if weight == 1 else f"{weight} * {term}"
