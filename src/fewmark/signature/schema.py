"""What format 2 of signature.json may hold."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, NonNegativeInt, StrictInt

from fewmark.cohort.clinical import Clinical
from fewmark.cohort.profile import Profile
from fewmark.cohort.units import Unit
from fewmark.settings.signature import DataType, Language, Missing
from fewmark.settings.targets import Target
from fewmark.signature.calibration import Calibration
from fewmark.signature.evidence import Evidence
from fewmark.signature.links import Link
from fewmark.signature.rule import Lock, TrainingFit
from fewmark.signature.transforms import Cut, Points, Rank, ZScore


class _Finite(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class StoredFeature(_Finite):
    name: str
    coefficient: StrictInt
    transform: Points | ZScore | Rank | Cut | None
    class_points: tuple[StrictInt, ...] | None = None
    clinical: Clinical | None = None
    evidence: Evidence | None = None
    cost: NonNegativeFloat | None = None
    profile: Profile | None


class StoredSignature(_Finite):
    language: Language
    data_type: DataType
    epsilon: float
    threshold: float | None
    interval: tuple[float, float] | None
    target: Target | None = None
    locks: tuple[Lock, ...] = ()
    class_names: tuple[str, str]
    scale: Unit
    n_table_features: NonNegativeInt
    not_features: tuple[str, ...]
    missing: Missing
    missing_codes: tuple[float, ...]
    roster: str | None
    low_total: float | None
    landmarks: dict[str, Profile]
    calibration: Calibration | None
    link: Annotated[Link, Field(discriminator="kind")] | None = None
    class_starts: tuple[StrictInt, ...] = ()
    training: TrainingFit | None
    features: list[StoredFeature]
