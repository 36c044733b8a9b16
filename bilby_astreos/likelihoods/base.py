"""`Likelihood`: the one type of everything that weights an EOS."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np

from ..physics.eos import EOS
from ..priors.base import Prior
from ..support.arrays import Array
from ..support.errors import InputError

__all__ = ["Guide", "Likelihood"]

Guide = Callable[[Array], Array]
"""From a row of a likelihood's own latents for each of n fixed EOSs, to roughly their ln L."""


class Likelihood(ABC):
    """An observation, or a piece of theory. A subclass needs only `ln_likelihood`.

    One with parameters of its own sets `dimension`, maps that many unit Gaussians to them, and
    names them in `columns`. They are then sampled with the EOS.
    """

    dimension: int = 0
    """How many unit Gaussians its own parameters take."""
    kind: ClassVar[str] = ""
    """Its name in a result file. Without one it is a user's, which a result cannot store."""
    is_constraint: ClassVar[bool] = False
    """Whether it is theory, which counts once however many of the combined results hold it."""
    least_measured: ClassVar[float] = -np.inf
    """Below this ln L its data have run out, so that a value is only an upper limit."""

    @property
    def label(self) -> str:
        """What the summary calls it."""
        return type(self).__name__

    @property
    def fingerprint(self) -> str:
        """Equal for two copies of one measurement."""
        return self.label

    @property
    def references(self) -> tuple[str, ...]:
        """The papers to cite for it."""
        return ()

    @abstractmethod
    def ln_likelihood(self, eos: EOS, latent: Array) -> Array:
        """Return ln L for a batch of n EOSs, of shape (n,). NaN means zero likelihood.

        `latent` holds each EOS's draw of this likelihood's own unit Gaussians: (n, `dimension`).
        Batches come from several threads at once.
        """

    def guide_for(self, eos: EOS) -> Guide:
        """Return ln L of these EOSs, as a function of `latent`.

        The sampler corrects whatever this leads it to, so a subclass may give a quick guess.
        """
        return partial(self.ln_likelihood, eos)

    def columns(self, latent: Array) -> dict[str, Array]:
        """Return its own parameters by name, each of shape (n,), to join a result's columns."""
        return {}

    def check(self, prior: Prior) -> None:
        """Raise `InputError` if it cannot be used with this prior."""
        return

    def for_prior(self, prior: Prior) -> "Likelihood":
        """Return the likelihood to sample under this prior, which is usually itself."""
        self.check(prior)
        return self

    def perturbed(self, rng: np.random.Generator, scale: float = 1.0) -> "Likelihood":
        """Return another likelihood that the samples behind it allow, or itself if it is exact.

        Its departure from this one is multiplied by `scale`.
        """
        return self

    def draw_object(self, eos: EOS, rng: np.random.Generator) -> dict[str, Array]:
        """Return the columns of the star that was observed, drawn given each EOS."""
        raise InputError(f"{self.label} is no star or merger, so it has no columns of its own")

    def stored(self) -> dict[str, Any]:
        """Return plain values and arrays, from which `restore` makes it again."""
        return {}

    @classmethod
    def restore(cls, stored: dict[str, Any]) -> Self:
        """Return the likelihood that `stored` describes."""
        return cls(**stored)
