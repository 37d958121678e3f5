"""signature.json: small, readable, and validated on loading."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from fewmark._version import __version__
from fewmark.errors import FewmarkError
from fewmark.signature.transforms import LEARNED

if TYPE_CHECKING:
    from fewmark.signature.model import Signature

FORMAT = "fewmark signature"
FORMAT_VERSION = 1
LARGEST_FILE_BYTES = 50_000_000


def dump(signature: "Signature") -> dict[str, Any]:
    parts = asdict(signature)
    coefficients, transforms, profiles = (
        parts.pop(name) for name in ("coefficients", "transforms", "profiles")
    )
    features = [
        {
            "name": name,
            "coefficient": int(value),
            "transform": transforms.get(name),
            "profile": profiles.get(name),
        }
        for name, value in coefficients.items()
    ]
    header = {"format": FORMAT, "format_version": FORMAT_VERSION, "fewmark_version": __version__}
    content = {**header, "formula": signature.formula(), **parts, "features": features}
    return json.loads(json.dumps(content, allow_nan=False))


def parse(content: Any) -> dict[str, Any]:
    """The arguments of `Signature` that `content` holds."""
    from pydantic import ValidationError

    from fewmark.signature.schema import Stored

    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise FewmarkError("This is not a fewmark signature")
    if content.get("format_version") != FORMAT_VERSION:
        raise FewmarkError(
            f"The signature has format version {content.get('format_version')!r}, and this fewmark reads "
            f"version {FORMAT_VERSION}. A newer file needs a newer fewmark"
        )
    try:
        stored = Stored.model_validate(content)
    except ValidationError as error:
        # A transform is tried as each kind, and lacks the fields of the others.
        first = min(error.errors(), key=lambda found: found["type"] == "missing")
        raise FewmarkError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    features = stored.features
    if len({feature.name for feature in features}) < len(features):
        raise FewmarkError("A feature is listed twice")
    kind = LEARNED.get(stored.data_type, ())
    return {
        **{name: value for name, value in stored if name != "features"},
        "coefficients": {feature.name: feature.coefficient for feature in features},
        "transforms": {f.name: f.transform for f in features if isinstance(f.transform, kind)},
        "profiles": {feature.name: feature.profile for feature in features if feature.profile},
    }
