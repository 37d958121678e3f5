"""The clinical variables alone, as the baseline that the omics features must add to."""

from dataclasses import replace

from fewmark.evaluation.cross_validate import ModelFits, TrainedTable, train_models
from fewmark.evaluation.tasks import Workload
from fewmark.models.catalogue import CLINICAL, SIGNATURE
from fewmark.models.formulas import FormulaModel
from fewmark.outcomes.protocols import Outcome


def clinical_alone(trained: TrainedTable[Outcome]) -> tuple[dict[str, ModelFits], dict[str, str]]:
    """Its fits, or the reason why it failed.

    It is made as the signature is, so that the two differ by the omics features and not by the method.
    """
    work = trained.work
    if not work.scale.clinical or not trained.models:
        return {}, {}
    model = work.models[SIGNATURE.name if SIGNATURE.name in trained.models else next(iter(trained.models))]
    if isinstance(model, FormulaModel) and model.searcher:
        settings = replace(model.searcher.settings, min_features=1, feature_annotations=None, budget=None)
        model = replace(model, searcher=replace(model.searcher, settings=settings))
    models = {CLINICAL: replace(model, name=CLINICAL, is_explained=False)}
    alone = Workload(work.table.select(list(work.scale.clinical)), work.scale, models, work.seed)
    procedure = replace(
        trained.procedure, dispatcher=replace(trained.procedure.dispatcher, work=alone), subsets={}
    )
    return train_models(procedure, trained.plan, "Clinical variables alone")
