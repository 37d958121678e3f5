"""Candidate models as arrays. A gene is one int32 that holds a feature's position and its coefficient."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fewmark.settings.signature import DataType, Language


class Niche(NamedTuple):
    language: Language
    data_type: DataType


POINTS = Niche("ter", "points")


def pack(features: Any, coefficients: Any) -> NDArray[np.int32]:
    return (np.asarray(features) * 256 + np.asarray(coefficients) + 128).astype(np.int32)


def unpack(genes: NDArray[np.int32]) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Features and coefficients."""
    return genes >> 8, (genes & 255) - 128


@dataclass(frozen=True)
class Population:
    """Model `i` is `genes[i, :sizes[i]]`, in no special order, in the niche `niches[i]`."""

    genes: NDArray[np.int32]
    sizes: NDArray[np.int32]
    niches: NDArray[np.int32]
    fits: NDArray[np.float64]

    @classmethod
    def empty(cls, count: int, width: int) -> Self:
        genes, sizes = np.zeros((count, width), dtype=np.int32), np.zeros(count, dtype=np.int32)
        return cls(genes, sizes, sizes.copy(), np.full(count, -np.inf))

    @classmethod
    def of(cls, models: list[tuple[int, NDArray[np.int32]]], width: int) -> Self:
        """From (niche, genes) pairs."""
        population = cls.empty(len(models), width)
        for row, (niche, genes) in enumerate(models):
            population.genes[row, : len(genes)] = genes
            population.sizes[row], population.niches[row] = len(genes), niche
        return population

    @classmethod
    def of_one_size(cls, genes: NDArray[np.int32], niche: int, width: int) -> Self:
        population = cls.empty(len(genes), width)
        population.genes[:, : genes.shape[1]] = genes
        population.sizes[:], population.niches[:] = genes.shape[1], niche
        return population

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(*(array[rows] for array in self.arrays))

    def __setitem__(self, rows: Any, other: "Population") -> None:
        for own, new in zip(self.arrays, other.arrays, strict=True):
            own[rows] = new

    def __add__(self, other: "Population") -> Self:
        return type(self)(*map(np.concatenate, zip(self.arrays, other.arrays, strict=True)))

    @property
    def arrays(self) -> tuple[Any, Any, Any, Any]:
        return self.genes, self.sizes, self.niches, self.fits

    def model(self, row: int) -> NDArray[np.int32]:
        return self.genes[row, : self.sizes[row]]

    def in_lowest_terms(self) -> Self:
        """The same models, with 4·A - 2·B written as 2·A - B."""
        features, coefficients = unpack(self.genes)
        is_used = np.arange(self.genes.shape[1]) < self.sizes[:, None]
        smallest = np.abs(coefficients).min(axis=1, keepdims=True, where=is_used, initial=128)
        return replace(self, genes=pack(features, coefficients // smallest))

    def ranking(self, rows: NDArray[np.intp] | None = None) -> NDArray[np.intp]:
        """Rows from best to worst. Of equally fit models the smaller wins, then the simpler niche."""
        rows = np.arange(len(self)) if rows is None else rows
        return rows[np.lexsort((self.niches[rows], self.sizes[rows], -self.fits[rows]))]
