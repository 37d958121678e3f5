import dataclasses
import io
import pickle
import random
import shutil

import joblib
import numpy as np
import pytest
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_predict

from fewmark.models.foundation import FoundationClassifier
from fewmark.settings.foundation import FOUNDATION_MODELS

pytestmark = pytest.mark.foundation


@pytest.fixture(scope="module")
def fitted(settings, cohort):
    return {name: FoundationClassifier(name, settings, 7).fit(*cohort) for name in FOUNDATION_MODELS}


def test_tabpfn_gives_the_packages_own_probabilities(fitted, settings, cohort):
    import torch
    from tabpfn import TabPFNClassifier

    values, labels, _ = cohort
    direct = TabPFNClassifier(
        model_path=settings.tabpfn_weights, random_state=7, inference_precision=torch.float32
    )
    expected = direct.fit(values, labels).predict_proba(values + 1)
    np.testing.assert_allclose(fitted["tabpfn"].predict_proba(values + 1), expected, atol=1e-5)
    assert np.ptp(expected[:, 1]) > 1e-3


def test_tabicl_gives_the_packages_own_probabilities(fitted, settings, cohort):
    from tabicl import TabICLClassifier

    values, labels, _ = cohort
    direct = TabICLClassifier(model_path=settings.tabicl_weights, allow_auto_download=False, random_state=7)
    expected = direct.fit(values, labels).predict_proba(values + 1)
    np.testing.assert_allclose(fitted["tabicl"].predict_proba(values + 1), expected, atol=1e-5)
    assert np.ptp(expected[:, 1]) > 1e-3


@pytest.mark.parametrize("family", ["tabpfn", "tabicl"])
def test_fine_tuning_lowers_the_loss_and_follows_the_learning_rate(family, fitted, settings, cohort):
    values, labels, _ = cohort
    timid = FoundationClassifier(f"{family}_ft", dataclasses.replace(settings, finetune_lr=1e-12), 7)
    untuned = fitted[family].predict_proba(values)
    np.testing.assert_allclose(timid.fit(*cohort).predict_proba(values), untuned, atol=1e-5)
    assert log_loss(labels, fitted[f"{family}_ft"].predict_proba(values)) < log_loss(labels, untuned) - 1e-3


def test_fine_tuned_tabpfn_is_the_packages_own_on_the_cpu(settings, cohort):
    import torch
    from tabpfn.constants import ModelVersion
    from tabpfn.finetuning import FinetunedTabPFNClassifier

    values, labels, _ = cohort
    model = FoundationClassifier("tabpfn_ft", dataclasses.replace(settings, device="cpu"), 7).fit(*cohort)
    held = np.isin(np.arange(60), model.validation_rows_)
    with pytest.warns(UserWarning, match=r"`use_fixed_preprocessing_seed`|`output_dir`"):
        direct = FinetunedTabPFNClassifier(
            device="cpu",
            epochs=settings.finetune_epochs,
            learning_rate=settings.finetune_lr,
            eval_metric="log_loss",
            random_state=7,
            model_version=ModelVersion.V2,
            extra_classifier_kwargs={"model_path": settings.tabpfn_weights},
        ).fit(values[~held], labels[~held], values[held], labels[held])
    tuned = direct.finetuned_inference_classifier_.set_params(inference_precision=torch.float32)
    expected = tuned.fit(values, labels).predict_proba(values + 1)
    np.testing.assert_allclose(model.predict_proba(values + 1), expected, atol=1e-4)


@pytest.mark.parametrize("name", ["tabpfn_ft", "tabicl_ft"])
def test_validation_rows_hold_whole_subjects_of_both_classes(name, fitted, cohort):
    _, labels, subjects = cohort
    rows = fitted[name].validation_rows_
    assert set(labels[rows]) == {0, 1}
    assert not set(subjects[rows]) & set(np.delete(subjects, rows))


@pytest.mark.parametrize("name", FOUNDATION_MODELS)
def test_the_seed_alone_decides_and_nothing_global_changes(name, fitted, settings, cohort, capfd):
    import torch

    def global_state():
        numpy_state = pickle.dumps(np.random.get_state())  # noqa: NPY002
        flags = torch.are_deterministic_algorithms_enabled(), torch.get_num_threads()
        return random.getstate(), numpy_state, torch.get_rng_state().tolist(), flags

    torch.manual_seed(123)
    before = global_state()
    same, other = (FoundationClassifier(name, settings, seed).fit(*cohort) for seed in (7, 2**32 - 1))
    expected = fitted[name].predict_proba(cohort[0])
    np.testing.assert_array_equal(same.predict_proba(cohort[0]), expected)
    assert not np.array_equal(other.predict_proba(cohort[0]), expected)
    assert global_state() == before
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("deterministic", [True, False])
def test_determinism_reaches_torch_and_cudnn(deterministic):
    import torch

    from fewmark.models.foundation.runtime import resolve_device, torch_session

    device = resolve_device("auto")
    with torch_session(5, device, deterministic):
        assert torch.backends.cudnn.deterministic is deterministic
        assert torch.backends.cudnn.benchmark is not deterministic
        assert torch.are_deterministic_algorithms_enabled() is deterministic
        assert random.random() == random.Random(5).random()
        seeded = torch.Generator(device).manual_seed(5)
        assert torch.rand(1, device=device) == torch.rand(1, device=device, generator=seeded)


@pytest.mark.parametrize("name", FOUNDATION_MODELS)
def test_one_sample_alone_scores_as_in_a_batch(name, fitted, cohort):
    values = cohort[0] + 0.5
    alone = fitted[name].predict_proba(values[3:4])
    np.testing.assert_allclose(alone[0], fitted[name].predict_proba(values)[3], atol=1e-4)


@pytest.mark.parametrize("name", FOUNDATION_MODELS)
def test_saved_twice_over_it_needs_neither_the_weights_file_nor_the_device(name, settings, cohort, tmp_path):
    setting = f"{name.removesuffix('_ft')}_weights"
    weights = shutil.copy(getattr(settings, setting), tmp_path / "gone.ckpt")
    model = FoundationClassifier(name, dataclasses.replace(settings, **{setting: str(weights)})).fit(*cohort)
    expected = model.predict_proba(cohort[0])
    weights.unlink()
    saved = io.BytesIO()
    joblib.dump(pickle.loads(pickle.dumps(model)), saved)
    here, on_cpu = (joblib.load(io.BytesIO(saved.getvalue())) for _ in range(2))
    on_cpu.set_params(settings=dataclasses.replace(settings, device="cpu"))
    np.testing.assert_array_equal(here.predict_proba(cohort[0]), expected)
    # TabPFN v2 draws its column embeddings on the device, so another device is like another seed.
    tolerance = 1e-3 if name.startswith("tabicl") else 0.1
    assert np.abs(on_cpu.predict_proba(cohort[0]) - expected).mean() < tolerance


@pytest.mark.parametrize("name", FOUNDATION_MODELS)
def test_works_in_scikit_learn_with_words_for_labels_and_awkward_columns(name, settings, cohort):
    values, labels, _ = cohort
    awkward = np.column_stack([values[:, 0], np.zeros(60), np.arange(60) == 0, values[:, 1].clip(0) * 1e-6])
    words = np.array(["healthy", "ill"])[labels]
    calls = cross_val_predict(FoundationClassifier(name, settings), awkward, words, cv=2)
    assert calls.shape == (60,)
    assert set(calls) <= {"healthy", "ill"}


def test_three_classes_get_the_packages_own_probabilities_and_are_evaluated(settings, options, cohort):
    from tabicl import TabICLClassifier

    from fewmark import evaluate

    values, _, subjects = cohort
    labels = subjects % 3
    direct = TabICLClassifier(model_path=settings.tabicl_weights, allow_auto_download=False, random_state=7)
    own = FoundationClassifier("tabicl", settings, 7).fit(values, labels)
    expected = direct.fit(values, labels).predict_proba(values + 1)
    np.testing.assert_allclose(own.predict_proba(values + 1), expected, atol=1e-5)
    found = evaluate(values, labels, groups=subjects, models=FOUNDATION_MODELS, folds=2, holdout=0, **options)
    assert (found.failed, found.skipped) == ({}, {})
    for model in found.models.values():
        np.testing.assert_allclose(np.sum(list(model.predictions.values()), axis=0), 1, atol=1e-5)
