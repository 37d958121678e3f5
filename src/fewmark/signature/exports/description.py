"""A signature as plain data. Every export, and the report's calculator, is made from this."""

from dataclasses import dataclass
from math import ceil

from fewmark.cohort import absent
from fewmark.cohort.clinical import Clinical
from fewmark.cohort.feature_names import id_of
from fewmark.cohort.roster import decoded
from fewmark.cohort.scale import MANY_FEATURES, Scale
from fewmark.cohort.units import BY_TOTAL
from fewmark.signature.calibration import Calibration
from fewmark.signature.parts import SignatureParts
from fewmark.signature.transforms import Cut, Log, Points, Rank, Transform, ZScore

TOTAL_COLUMN = "fewmark_total"  # a name that no table has by chance


@dataclass(frozen=True)
class Conversion:
    """A data type. `kind` says which of the other fields apply."""

    kind: str  # raw, log, zscore or steps
    epsilon: float | None = None
    mean: float | None = None
    sd: float | None = None
    edges: tuple[float, ...] = ()
    levels: tuple[int, ...] = ()  # a value above i of the edges has levels[i]


@dataclass(frozen=True)
class Summand:
    """One feature of the formula. Its numbers are on the signature's scale, so abundances are fractions."""

    name: str
    id: str  # a column may have this in place of the name
    coefficient: int
    transform: Conversion
    blank: float | None  # what a blank is known to stand for; None leaves it a gap
    fill: float | None  # stands for a gap
    low: float | None  # stands for <LOD among values that may be negative, where 0 is not low
    codes: tuple[int, ...]  # such as -999: taken as a gap, and flagged
    limits: tuple[float, float] | None
    most_lacking: int | None  # a table of more samples must have the column; None for no limit
    stem: str  # what stays of the name when a tool respells it
    clinical: Clinical | None  # such a feature keeps its unit, and enters no total

    @property
    def header(self) -> str:
        """Of its column in a table."""
        return self.clinical.column if self.clinical else self.name


@dataclass(frozen=True)
class Landmark:
    """A feature outside the formula. It shows that a sample was measured, and that a table is whole."""

    id: str
    share: float  # of a usual sample's total
    most_lacking: int | None


@dataclass(frozen=True)
class TableReading:
    """How a table is put on the signature's scale."""

    unit: str  # counts (divided by their total), percentages, fractions or other
    blank_codes: tuple[float, ...]  # what the training table wrote for a blank
    blanks_by_sample: bool  # blanks mean absent in a sample that has many of them and no zero
    most_far: int  # far values that a sample may have and still get a call
    total_column: str
    n_columns: int  # of the training table
    fewest_columns: int  # that pass for a whole table
    not_features: tuple[str, ...]
    landmarks: tuple[Landmark, ...]
    roster: tuple[int, ...] | None  # the CRC-32 of each id that enters a total; None if all do


@dataclass(frozen=True)
class Description:
    terms: tuple[
        Summand, ...
    ]  # in the signature's order, which decides a sum's last digit; clinical ones last
    is_ratio: bool
    epsilon: float
    calibration: Calibration | None
    threshold: float | None
    interval: tuple[float, float] | None
    class_names: tuple[str, str]
    reading: TableReading

    @property
    def n_measured(self) -> int:
        """The terms that come from the assay."""
        return sum(term.clinical is None for term in self.terms)


def describe(signature: SignatureParts) -> Description:
    scale = signature.scale
    names = sorted(signature.coefficients, key=lambda name: name in scale.clinical)
    n_measured = sum(name not in scale.clinical for name in names)
    return Description(
        terms=tuple(_summand(signature, name) for name in names),
        is_ratio=signature.language == "ratio",
        epsilon=signature.epsilon,
        calibration=signature.calibration,
        threshold=signature.threshold,
        interval=signature.interval,
        class_names=signature.class_names,
        reading=_reading(scale if n_measured else Scale(), n_measured),
    )


def _summand(signature: SignatureParts, name: str) -> Summand:
    scale = signature.scale
    profile = scale.profiles.get(name)
    clinical = scale.clinical.get(name)
    if clinical:
        scale = Scale()
    floor = profile.floor if profile and not clinical else 0.0
    return Summand(
        name=name,
        id=clinical.column if clinical else id_of(name),
        coefficient=int(signature.coefficients[name]),
        transform=_conversion(signature.transform_of(name)),
        blank={"absent": 0.0, "low": floor}.get(scale.missing),
        fill=profile.fill if profile else None,
        low=floor if floor < 0 else None,
        codes=tuple(profile.codes) if profile else (),
        limits=profile.limits if profile else None,
        most_lacking=_most_lacking(scale, profile.detected if profile else None),
        stem=absent.stem_of(name),
        clinical=clinical,
    )


def _conversion(transform: Transform) -> Conversion:
    match transform:
        case Log():
            return Conversion("log", epsilon=transform.epsilon)
        case ZScore():
            return Conversion("zscore", mean=transform.mean, sd=transform.sd)
        case Cut():
            return Conversion("steps", edges=(transform.point,), levels=(0, 1))
        case Points():
            return Conversion("steps", edges=transform.edges, levels=(0, *transform.points))
        case Rank():
            return Conversion("steps", edges=transform.edges, levels=transform.percentiles)
    return Conversion("raw")


def _most_lacking(scale: Scale, detected: float | None) -> int | None:
    """How many samples may well all lack a feature that this share of the training samples had."""
    share = detected or 0
    has_undetected = scale.missing in ("absent", "low") and share < 1
    if not scale.is_abundance and not has_undetected:
        return 0
    for size in range(1, absent.MOST_INDEPENDENT + 1):
        if (1 - 0.95 * share) ** size < absent.LEAST_CHANCE:
            return size - 1
    return None


def _reading(scale: Scale, n_terms: int) -> TableReading:
    n_others = max(scale.n_table_features - n_terms, 0)
    landmarks = [
        Landmark(id_of(name), profile.fill, _most_lacking(scale, profile.detected))
        for name, profile in scale.landmarks.items()
        if name not in scale.profiles
    ]
    return TableReading(
        unit="counts" if scale.unit in BY_TOTAL else scale.unit,
        blank_codes=scale.codes,
        blanks_by_sample=scale.is_abundance and scale.missing == "auto",
        most_far=n_terms // MANY_FEATURES,
        total_column=TOTAL_COLUMN,
        n_columns=scale.n_table_features,
        fewest_columns=n_terms + ceil(n_others / 2),
        not_features=scale.not_features,
        landmarks=tuple(landmarks),
        roster=None if scale.roster is None else tuple(decoded(scale.roster).tolist()),
    )
