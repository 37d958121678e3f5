"""Provisional."""

from fewmark.search.beam import Beam
from fewmark.search.problem import Problem
from fewmark.search.strategy import Strategy
from fewmark.settings.search import AutoSettings


class Auto(AutoSettings, Strategy):
    declaration = AutoSettings

    def explore(self, problem: Problem) -> None:
        Beam(width=1, max_models=300).explore(problem)
