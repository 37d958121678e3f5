"""signature.json: small, readable, and validated on loading."""

import json
from copy import deepcopy
from dataclasses import asdict
from typing import Any

from fewmark._version import __version__
from fewmark.cohort.roster import decoded
from fewmark.cohort.scale import Scale
from fewmark.errors import FewmarkError
from fewmark.signature.parts import SignatureParts
from fewmark.signature.transforms import LEARNED

FORMAT = "fewmark signature"
FORMAT_VERSION = 2
LARGEST_FILE_BYTES = 50_000_000


def dump(signature: SignatureParts) -> dict[str, Any]:
    scale = signature.scale
    features = [
        {
            "name": name,
            "coefficient": int(coefficient),
            "transform": signature.transforms.get(name),
            "class_points": signature.class_points.get(name),
            "clinical": scale.clinical.get(name),
            "evidence": signature.evidence.get(name),
            "cost": signature.costs.get(name),
            "profile": scale.profiles.get(name),
        }
        for name, coefficient in signature.coefficients.items()
    ]
    content = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "fewmark_version": __version__,
        "formula": signature.formula(),
        "language": signature.language,
        "data_type": signature.data_type,
        "epsilon": signature.epsilon,
        "threshold": signature.threshold,
        "interval": signature.interval,
        "target": signature.target,
        "locks": signature.locks,
        "class_names": signature.class_names,
        "scale": scale.unit,
        "n_table_features": scale.n_table_features,
        "not_features": scale.not_features,
        "missing": scale.missing,
        "missing_codes": scale.codes,
        "low_total": scale.low_total,
        "calibration": signature.calibration,
        "link": signature.link,
        "class_starts": signature.class_starts,
        "training": signature.training,
        "landmarks": dict(scale.landmarks),
        "roster": scale.roster,
        "features": features,
    }
    return json.loads(json.dumps(content, allow_nan=False, default=asdict))


def parse(content: Any) -> dict[str, Any]:
    """The arguments of `Signature` that `content` holds."""
    from pydantic import ValidationError

    from fewmark.signature.schema import StoredSignature

    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise FewmarkError("This is not a fewmark signature")
    if content.get("format_version") == 1:
        content = _from_format_1(content)
    if content.get("format_version") != FORMAT_VERSION:
        raise FewmarkError(
            f"The signature has format version {content.get('format_version')!r}, and this fewmark reads "
            f"versions 1 to {FORMAT_VERSION}. A newer file needs a newer fewmark"
        )
    try:
        stored = StoredSignature.model_validate(content)
    except ValidationError as error:
        # A transform is tried as each kind, and lacks the fields of the others.
        first = min(error.errors(), key=lambda found: found["type"] == "missing")
        raise FewmarkError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    if stored.class_starts and not stored.link:
        raise FewmarkError("link: a card for classes needs one")
    features = stored.features
    if len({feature.name for feature in features}) < len(features):
        raise FewmarkError("A feature is listed twice")
    kind = LEARNED.get(stored.data_type, ())
    profiles = {feature.name: feature.profile for feature in features if feature.profile}
    decoded(stored.roster or "")
    scale = Scale(
        stored.scale,
        stored.n_table_features,
        stored.not_features,
        profiles,
        missing=stored.missing,
        codes=stored.missing_codes,
        roster=stored.roster,
        low_total=stored.low_total,
        landmarks=stored.landmarks,
        clinical={one.name: one.clinical for one in features if one.clinical},
    )
    return stored.model_dump(
        include={"language", "data_type", "epsilon", "threshold", "interval", "class_names"}
    ) | {
        "coefficients": {feature.name: feature.coefficient for feature in features},
        "transforms": {one.name: one.transform for one in features if isinstance(one.transform, kind)},
        "target": stored.target,
        "locks": stored.locks,
        "scale": scale,
        "calibration": stored.calibration,
        "link": stored.link,
        "class_starts": stored.class_starts,
        "class_points": {one.name: one.class_points for one in features if one.class_points},
        "training": stored.training,
        "evidence": {one.name: one.evidence for one in features if one.evidence},
        "costs": {one.name: one.cost for one in features if one.cost is not None},
    }


def _from_format_1(content: dict[str, Any]) -> dict[str, Any]:
    """It scores as it did: a blank takes the median, every column enters a total, and no value is too far."""
    content = deepcopy(content)
    features = content.get("features")
    for feature in features if isinstance(features, list) else ():
        profile = feature.get("profile") if isinstance(feature, dict) else None
        if isinstance(profile, dict):
            profile["low"] = profile.pop("lowest", None)
            profile["high"] = profile.pop("highest", None)
    added: dict[str, object] = {
        "missing": "unknown",
        "missing_codes": [],
        "roster": None,
        "low_total": None,
        "landmarks": {},
    }
    return content | added | {"format_version": 2}
