import numpy as np
import pandas as pd
import pytest

from fewmark.errors import FewmarkError
from fewmark.outcomes.binary.labels import encode_labels, encode_like


@pytest.mark.parametrize(
    ("control", "case"),
    [
        *[(0, 1), (1, 2), (-1, 1), (0.0, 1.0), ("0.0", "1"), ("−1", "+1"), (False, True), ("FALSE", "true")],
        *[("No", "Yes"), ("n", "y"), ("HEALTHY", "Cancer"), ("control", "AML"), ("Normal", "Tumour")],
        *[("healthy controls", "IBD"), ("non-cancer", "cancer"), ("adenoma", "case"), ("neg", "pos")],
    ],
)
def test_usual_labels_say_which_is_the_case_in_any_order(control, case):
    assert list(encode_labels([control, case, case]).codes) == [0, 1, 1]
    assert list(encode_labels(pd.Series([case, control, control])).codes) == [1, 0, 0]


def test_letter_case_and_spaces_do_not_make_classes_and_the_commonest_spelling_names_them():
    values = ["Cancer", "cancer ", "CANCER", "Cancer", "healthy", "Healthy"]
    assert (
        encode_labels(values).class_names == encode_labels(values[::-1]).class_names == ("Healthy", "Cancer")
    )


@pytest.mark.parametrize("pair", [("ALL", "AML"), ("control", "healthy"), (3, 4), ("F", "M"), ("UC", "CD")])
def test_two_labels_that_do_not_say_ask_for_positive(pair):
    with pytest.raises(FewmarkError, match="name it with --positive"):
        encode_labels(pair)
    assert list(encode_labels(pair, positive=[str(pair[0]).lower()]).codes) == [1, 0]
    assert list(encode_labels(pair, negative=pair[0]).codes) == [0, 1]


@pytest.mark.parametrize("blank", [None, np.nan, pd.NA, "", " ", "NA"])
def test_blanks_are_unlabelled(blank):
    assert list(encode_labels([0, blank, 1]).codes) == [0, -1, 1]


@pytest.mark.parametrize("values", [[0, 1, 2], ["control", "adenoma", "cancer"]])
def test_three_labels_ask_for_both_sides(values):
    for given in ([], [values[2]]):
        with pytest.raises(FewmarkError, match=r"3 labels.*--positive.*--negative"):
            encode_labels(values, positive=given)
    assert list(encode_labels(values, positive=values[1:]).codes) == [0, 1, 1]
    assert list(encode_labels(values, positive=values[2:], negative=values[:1]).codes) == [0, -1, 1]
    assert list(encode_labels(values, unlabelled=[str(values[2])]).codes) == [0, 1, -1]


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ([1, 1], {}, "every label is '1'"),
        ([None], {}, "no sample has a label"),
        (["a", "b"], {"positive": ["c"]}, "--positive 'c' is not among the labels: 'a', 'b'"),
        (["a", "b"], {"positive": ["a"], "negative": ["A"]}, "cannot be both"),
        (["a", "b"], {"positive": ["a", "b"]}, "--negative"),
        ([[0, 1], [1, 0]], {}, "one value per sample"),
    ],
)
def test_unusable_labels_are_refused(values, options, message):
    with pytest.raises(FewmarkError, match=message):
        encode_labels(values, **options)


@pytest.mark.parametrize(
    ("trained", "values", "options", "codes"),
    [
        (("ALL", "AML"), ["aml", "ALL", None], {}, [1, 0, -1]),
        (("ALL", "AML"), ["AML"], {}, [1]),
        (("ALL", "AML"), ["ALL"], {"positive": ["AML"]}, [0]),
        (("ALL", "AML"), [0, 1], {}, [0, 1]),
        (("ALL", "AML"), ["x", "y"], {"positive": ["x"]}, [1, 0]),
        (("1", "0"), [0, 1], {}, [1, 0]),
        (("1", "2"), [0, 1], {}, [0, 1]),
        (("0", "1"), [1, 2], {}, [0, 1]),
        (("0", "1"), ["healthy"], {}, [0]),
        (("control", "adenoma | cancer"), ["adenoma", "cancer"], {}, [1, 1]),
        (("control", "cancer"), ["control", "adenoma", "cancer"], {}, [0, -1, 1]),
    ],
)
def test_new_labels_follow_the_trained_classes(trained, values, options, codes):
    assert list(encode_like(values, trained, **options).codes) == codes


@pytest.mark.parametrize("values", [["other"], ["healthy", "CRC"], ["x", "y"]])
def test_new_labels_that_do_not_fit_the_trained_classes_are_refused(values):
    with pytest.raises(FewmarkError, match="--positive"):
        encode_like(values, ("cancer", "healthy"))
