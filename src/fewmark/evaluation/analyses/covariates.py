"""Logistic regression on the covariates alone, and stacked with the signature."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fewmark.cohort.cohort import Cohort
from fewmark.cohort.levels import as_levels, as_numbers
from fewmark.cohort.plan import Plan
from fewmark.cohort.scale import Scale, ScaledTable
from fewmark.errors import FewmarkError, listed
from fewmark.evaluation.analyses.stacking import members_of, stacked
from fewmark.evaluation.cross_validate import TrainedTable, train_models
from fewmark.evaluation.tasks import Workload
from fewmark.models.catalogue import COMBINED, COVARIATES, LOGISTIC, SIGNATURE
from fewmark.outcomes.binary.performance import Predictions
from fewmark.outcomes.protocols import Outcome


def covariate_plan(cohort: Cohort[Outcome], plan: Plan[Outcome]) -> Plan[Outcome]:
    """On the samples that have every covariate, as one that is filled in would be judged unfairly."""
    columns = cohort.annotations[list(cohort.roles.covariates)]
    known = plan.among(columns.notna().all(axis=1).to_numpy())
    for name, column in columns.items():
        if column.iloc[plan.development].nunique() < 2:
            raise FewmarkError(f"The covariate {name!r} has fewer than two values in the development set")
    if not all(len(split.train) and split.training.most_folds for split in known.splits):
        raise FewmarkError(
            f"Only {len(known.development)} development samples have every covariate ({listed(columns)}), "
            "with too few cases or controls among them; leave out the covariate that is mostly blank"
        )
    return known


def covariate_table(cohort: Cohort[Outcome]) -> ScaledTable:
    """Numbers as they are, and one 0/1 column for each level of the others."""
    parts = []
    for name in sorted(cohort.roles.covariates):
        column = cohort.annotations[name]
        numbers = as_numbers(column)
        parts.append(pd.get_dummies(as_levels(column), prefix=name) if numbers is None else numbers)
    frame = pd.concat(parts, axis=1)
    return ScaledTable(
        frame.to_numpy(dtype=np.float64), frame.index.astype(str), pd.RangeIndex(frame.shape[1]).astype(str)
    )


def covariate_models(
    cohort: Cohort[Outcome], trained: TrainedTable[Outcome]
) -> tuple[dict[str, Predictions], dict[str, str]]:
    """Their predictions, and the reason of any that failed. Rows without a label or a covariate get none."""
    if not cohort.roles.covariates:
        return {}, {}
    plan = covariate_plan(cohort, trained.plan)
    work = Workload(
        covariate_table(cohort), Scale(), {COVARIATES: replace(LOGISTIC, name=COVARIATES)}, plan.seed
    )
    dispatcher = replace(trained.procedure.dispatcher, work=work)
    alone, failed = train_models(
        replace(trained.procedure, dispatcher=dispatcher, subsets={}), plan, "Covariates"
    )
    if failed:
        return {}, failed
    n_rows = len(cohort.table)
    found = {COVARIATES: alone[COVARIATES].predictions(n_rows)}
    if SIGNATURE.name in trained.models:
        signature = {SIGNATURE.name: trained.models[SIGNATURE.name]}
        try:
            members = members_of(dispatcher, plan, alone, n_rows, "Covariates: inner folds")
            members += members_of(
                trained.procedure.dispatcher, trained.plan, signature, n_rows, "Signature: inner folds"
            )
            found[COMBINED] = stacked(members, plan)
        except FewmarkError as error:
            return found, {COMBINED: str(error)}
    return found, {}
