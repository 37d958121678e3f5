"""Settings of the search strategies."""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Ge

from fewmark.settings.declare import Positive, PositiveCount, Share, setting


@dataclass(kw_only=True, eq=False, repr=False)
class AutoSettings:
    runs: PositiveCount = setting(
        200, "The number of boosting runs that the auto search averages.", flag="auto_runs"
    )


@dataclass(kw_only=True, eq=False, repr=False)
class GeneticSettings:
    population_size: Annotated[int, Ge(4)] = setting(
        1000, "The number of models in each generation of the genetic search."
    )
    generations: PositiveCount = setting(100, "The largest number of generations in the genetic search.")
    patience: PositiveCount | None = setting(
        20, "The genetic search stops after this many generations without improvement."
    )
    select_elite: Share = setting(0.02, "The share of a generation that is kept for being the best overall.")
    select_niche: Share = setting(
        0.2, "The share of a generation that is kept for being the best of its language and data type."
    )
    select_random: Share = setting(0.1, "The share of a generation that is kept at random.")
    mutated_children: Share = setting(0.8, "The share of the children that mutate in the genetic search.")
    mutated_features: Share = setting(
        0.05, "The mean share of a child's features that change when it mutates."
    )


@dataclass(kw_only=True, eq=False, repr=False)
class BeamSettings:
    method: Literal["forward", "exhaustive"] = setting(
        "forward",
        "How the beam search goes on: forward adds one feature to each of the best models, and exhaustive "
        "tries all subsets of their features.",
        flag="beam_method",
    )
    width: PositiveCount = setting(
        20,
        "The smallest number of models that the beam search keeps for each language, data type and size.",
        flag="beam_width",
    )
    max_models: PositiveCount = setting(
        20_000,
        "The largest number of models that the beam search scores for each language, data type and size.",
        flag="beam_max_models",
    )


@dataclass(kw_only=True, eq=False, repr=False)
class AnnealSettings:
    steps: PositiveCount = setting(
        1000, "The number of moves in each chain of simulated annealing.", flag="anneal_steps"
    )
    chains: PositiveCount = setting(
        16, "The number of annealing chains for each language and data type.", flag="anneal_chains"
    )
    initial_temperature: Positive = setting(
        0.02, "The temperature at which annealing starts, in units of fitness."
    )
    final_temperature: Positive = setting(1e-4, "The temperature at which annealing ends.")
