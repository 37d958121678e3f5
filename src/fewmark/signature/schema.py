"""What format 2 of signature.json may hold."""

from pydantic import BaseModel, ConfigDict, NonNegativeInt, StrictInt

from fewmark.cohort.profile import Profile
from fewmark.cohort.units import Unit
from fewmark.settings.signature import DataType, Language, Missing
from fewmark.signature.calibration import Calibration
from fewmark.signature.rule import TrainingFit
from fewmark.signature.transforms import Cut, Rank, ZScore


class _Finite(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class StoredFeature(_Finite):
    name: str
    coefficient: StrictInt
    transform: ZScore | Rank | Cut | None
    profile: Profile | None


class StoredSignature(_Finite):
    language: Language
    data_type: DataType
    epsilon: float
    threshold: float | None
    interval: tuple[float, float] | None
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
    training: TrainingFit | None
    features: list[StoredFeature]
