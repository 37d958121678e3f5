"""Random numbers for kernels. A stream's state is an array of one uint64."""

import numpy as np

from fewmark._compile import Array, bare_kernel, wide


@bare_kernel
def mixed(value: np.uint64) -> np.uint64:
    """The output function of SplitMix64."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@bare_kernel
def uniform(state: Array) -> float:
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    return wide(mixed(state[0]) >> np.uint64(11)) / 2.0**53


@bare_kernel
def below(state: Array, bound: int) -> int:
    return int(uniform(state) * bound)
