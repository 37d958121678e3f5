"""What is known of features beforehand: costs, prior weights, groups, and which to require or forbid."""

import logging
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from fewmark._files import Place
from fewmark.cohort.feature_names import as_wanted
from fewmark.cohort.names import label_key
from fewmark.cohort.reading import read_sample_table
from fewmark.cohort.table import require_distinct
from fewmark.errors import FewmarkError, listed

Annotations: TypeAlias = Place | pd.DataFrame | Mapping[str, Any]
log = logging.getLogger(__name__)

# A blank cost stays blank: the card must not pass an unknown cost off as 0.
NEUTRAL = {"cost": np.nan, "penalty": 0.0, "prior_weight": 1.0, "require": False, "forbid": False}

_ALIASES = {"feature_penalty": "penalty", "required": "require", "forbidden": "forbid"}
_TRUTH = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


def read_feature_annotations(source: Annotations, encoding: str | None = None) -> pd.DataFrame:
    """A frame indexed by feature, from a file, a frame, or a mapping of columns. Blank cells are neutral."""
    if isinstance(source, pd.DataFrame | Mapping):
        frame = pd.DataFrame(source)
    else:
        frame = read_sample_table(source, encoding)
    frame = frame.rename(index=str, columns=_column_name)
    known = [name for name in (*NEUTRAL, "group") if name in frame]
    if not known:
        raise FewmarkError(f"feature_annotations has none of the columns {listed([*NEUTRAL, 'group'])}")
    if unused := [name for name in frame if name not in known]:
        log.warning("These columns of feature_annotations are not used: %s", listed(unused))
    require_distinct(frame.index, "feature_annotations lists twice")
    return pd.DataFrame({name: _parsed(frame[name], name) for name in known})


def annotations_of(source: Annotations | None, features: pd.Index) -> pd.DataFrame:
    """Every neutral or given annotation, with a row for each of `features`."""
    if source is None:
        return pd.DataFrame(NEUTRAL, index=features)
    given = read_feature_annotations(source)
    given = given.set_axis(as_wanted(given.index, features))
    given = given.assign(**{name: value for name, value in NEUTRAL.items() if name not in given})
    if len(given) and not given.index.isin(features).any():
        raise FewmarkError(f"None of the annotated features ({listed(given.index)}) is in the table")
    if len(unmatched := given.index.difference(features)):
        log.warning("Annotated features that are not in the table: %s", listed(unmatched))
    required = given.index[given["require"].to_numpy(dtype=bool)]
    if len(absent := required.difference(features)):
        raise FewmarkError(f"Required features are not in the table: {listed(absent)}")
    if len(both := required[given["forbid"][required].to_numpy(dtype=bool)]):
        raise FewmarkError(f"Features are both required and forbidden: {listed(both)}")
    return pd.DataFrame(
        {name: given[name].reindex(features, fill_value=value) for name, value in NEUTRAL.items()}
    )


def _column_name(written: object) -> str:
    name = str(written).strip().lower().replace(" ", "_")
    return _ALIASES.get(name, name)


def _parsed(column: pd.Series, name: str) -> pd.Series:
    if name == "group":
        return column
    if isinstance(NEUTRAL[name], bool):
        values = column.map(label_key).map(_TRUTH).astype(float)
        allowed = "true or false"
    else:
        values = pd.to_numeric(column, errors="coerce").astype(float)
        allowed = "a number of 0 or more"
    wrong = column[column.notna() & ~(np.isfinite(values) & (values >= 0))]
    if len(wrong):
        raise FewmarkError(
            f"The {name} of feature {wrong.index[0]!r} should be {allowed}; got {wrong.iloc[0]}"
        )
    return values.fillna(float(NEUTRAL[name])).astype(type(NEUTRAL[name]))
