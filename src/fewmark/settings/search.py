"""Settings of the search strategies."""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Ge

from fewmark.settings.declare import Positive, PositiveCount, Share, setting


@dataclass(kw_only=True, eq=False, repr=False)
class AutoSettings:
    runs: PositiveCount = setting(200, "Auto: boosting runs that are averaged.", flag="auto_runs")


@dataclass(kw_only=True, eq=False, repr=False)
class GeneticSettings:
    population_size: Annotated[int, Ge(4)] = setting(1000, "Genetic: models in a generation.")
    generations: PositiveCount = setting(100, "Genetic: most generations.")
    patience: PositiveCount | None = setting(20, "Genetic: stop after this many generations without gain.")
    select_elite: Share = setting(0.02, "Genetic: share kept as the best overall.")
    select_niche: Share = setting(0.2, "Genetic: share kept as the best of their niche.")
    select_random: Share = setting(0.1, "Genetic: share kept at random.")
    mutated_children: Share = setting(0.8, "Genetic: share of children that mutate.")
    mutated_features: Share = setting(0.05, "Genetic: mean share of a mutant's features that change.")


@dataclass(kw_only=True, eq=False, repr=False)
class BeamSettings:
    method: Literal["forward", "exhaustive"] = setting(
        "forward",
        "Beam: grow the best models by a feature, or try all subsets of their features.",
        flag="beam_method",
    )
    width: PositiveCount = setting(20, "Beam: fewest models kept of each niche and size.", flag="beam_width")
    max_models: PositiveCount = setting(
        20_000, "Beam: most models scored of each niche and size.", flag="beam_max_models"
    )


@dataclass(kw_only=True, eq=False, repr=False)
class AnnealSettings:
    steps: PositiveCount = setting(1000, "Anneal: moves of each chain.", flag="anneal_steps")
    chains: PositiveCount = setting(16, "Anneal: chains in each niche.", flag="anneal_chains")
    initial_temperature: Positive = setting(0.02, "Anneal: first temperature, in units of fitness.")
    final_temperature: Positive = setting(1e-4, "Anneal: last temperature.")
