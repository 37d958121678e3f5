"""The calculator follows the signature's rules for gaps and for values far out of range."""

import numpy as np
import pandas as pd

from fewmark import evaluate
from fewmark.report import render_report
from fewmark.settings.report import ReportSettings


def test_the_calculator_fills_and_withholds_as_the_signature_does(visit):
    y = np.arange(80) % 2
    X = pd.DataFrame(np.random.default_rng(0).normal(20 + 3 * y[:, None], 1, (80, 2)), columns=["a", "b"])
    X["a"] = X["a"].where(X["a"] > 21)
    found = evaluate(
        X, y, models="signature", folds=2, min_features=2, calibration_folds=0, data_types=["raw"]
    )
    signature, page = found.signature, visit(render_report(found, ReportSettings()))
    upper = signature.scale.profiles["a"].limits[1]
    calls = []
    for value in (np.nan, upper, upper + 0.01, -999):
        new = pd.DataFrame({"a": [value], "b": [20.0]})
        for place, name in enumerate(signature.coefficients):
            page.fill(f"#term{place}", str(new[name][0]).replace("nan", ""))
        score, probability, call = (
            page.get_attribute(f"#{name}", "data-value") for name in ("score", "probability", "call")
        )
        assert (float(score), int(call)) == (signature.score(new)[0], signature.call(new)[0])
        assert (probability == "") == (call == "2")
        calls.append(int(call))
    assert calls == [0, 1, 2, 2]
