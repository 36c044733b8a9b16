"""Maximum-likelihood training, by AdamW with cosine annealing, within a time budget."""

import io
import math
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
import torch
from torch.nn.utils import clip_grad_norm_
from tqdm import tqdm

from ..flows.network import Network
from ..support.errors import InputError
from ..support.files import whole
from .config import Schedule
from .simulate import Examples, ExampleSource

__all__ = ["Checkpoint", "Fitted", "fit"]

_SECONDS_BETWEEN_SAVES = 20
"""The most work that an interruption loses. A save takes a few milliseconds."""
_FINAL_POWER = 6.0
"""Of the ratio p / q by which examples are weighted. It rises from 0, as q starts far from p."""
_GREATEST_SHORTFALL = 0.8
"""In ln(p / q), above the batch's median. It keeps one example from outweighing a batch."""
_GREATEST_GRADIENT = 5.0
"""The norm to which a step's gradient is clipped, so that one outlier cannot undo the training."""
_LOSS_EXAMPLES = 20_000
"""They give a reported loss to about 0.02."""
_BAR = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"


@dataclass(frozen=True)
class Checkpoint:
    """Where one network's training is kept, and a fingerprint of what is being trained."""

    path: Path
    fingerprint: str

    def load(self) -> dict[str, Any] | None:
        """Return the saved state, if there is one."""
        if not self.path.exists():
            return None
        try:
            # PyTorch does not test the archive's checksums, so damaged weights would load.
            with ZipFile(self.path) as archive:
                if archive.testzip():
                    raise BadZipFile
            state = torch.load(self.path, map_location="cpu", weights_only=True)
            fingerprint = state["fingerprint"]
        except Exception:  # Unpickling a foreign or damaged file can raise nearly anything.
            raise InputError(f"{self.path} is damaged: delete it to start again") from None
        if fingerprint != self.fingerprint:
            raise InputError(
                f"{self.path} is from other settings or tables: restore them, or delete it"
            )
        return state

    def save(self, **state: Any) -> None:
        """Replace the saved state."""
        image = io.BytesIO()
        torch.save({"fingerprint": self.fingerprint, **state}, image)
        with whole(self.path) as partial:
            partial.write_bytes(image.getbuffer())


@dataclass(frozen=True)
class Fitted:
    """A trained network, and how its training went."""

    network: Network
    epochs: int
    minutes: float
    training_loss: float
    """The mean of −ln q."""
    validation_loss: float
    """The same, on examples that the network has not seen."""


class _Optimisation:
    """A network in training, and how far it has got."""

    def __init__(self, network: Network, schedule: Schedule, budget_seconds: float) -> None:
        self.network, self._schedule, self._budget_seconds = network, schedule, budget_seconds
        self._weights = list(network.parameters())
        self._optimiser = torch.optim.AdamW(self._weights, fused=True)
        self.epoch, self._started = 0, time.monotonic()

    @property
    def seconds(self) -> float:
        """Spent so far, before any interruption too."""
        return time.monotonic() - self._started

    def progress(self, share_of_epoch: float = 0.0) -> float:
        """Return the share of the epochs or of the time budget that is used, whichever is more."""
        by_epochs = (self.epoch + share_of_epoch) / self._schedule.epochs
        return min(1.0, max(by_epochs, self.seconds / self._budget_seconds))

    def save(self, checkpoint: Checkpoint) -> None:
        checkpoint.save(
            network=self.network.state_dict(),
            optimiser=self._optimiser.state_dict(),
            epoch=self.epoch,
            seconds=self.seconds,
        )

    def resume(self, checkpoint: Checkpoint) -> None:
        if state := checkpoint.load():
            self.network.load_state_dict(state["network"])
            self._optimiser.load_state_dict(state["optimiser"])
            self.epoch, self._started = state["epoch"], time.monotonic() - state["seconds"]

    def run_epoch(self, examples: Examples, rng: np.random.Generator) -> float:
        """Take a step on each batch of the examples, and return the last one's loss."""
        network, schedule = self.network, self._schedule
        x, y = network.tensor(examples.x), network.tensor(examples.y)
        ln_true = None if examples.ln_true is None else network.tensor(examples.ln_true)
        order = torch.from_numpy(rng.permutation(len(x))).to(x.device)
        batches = order.tensor_split(max(1, len(x) // schedule.batch_size))
        for step, rows in enumerate(batches):
            done = self.progress(step / len(batches))
            rate = schedule.learning_rate * (1 + math.cos(math.pi * done)) / 2
            self._optimiser.param_groups[0]["lr"] = rate
            self._optimiser.zero_grad()
            ln_density = network.log_density(x[rows], y[rows])
            if ln_true is None:
                loss = -ln_density.mean()
            else:
                loss = _weighted_loss(ln_density, ln_true[rows], _FINAL_POWER * done)
            loss.backward()
            if clip_grad_norm_(self._weights, _GREATEST_GRADIENT, foreach=True).isfinite():
                self._optimiser.step()
        self.epoch += 1
        return loss.item()


def _weighted_loss(ln_density: torch.Tensor, ln_true: torch.Tensor, power: float) -> torch.Tensor:
    """Return the mean of −ln q, weighted by (p / q) to a `power`, so towards where q is too low.

    The largest ratio of p to q sets the yield of rejection sampling. This weighting descends a
    Rényi divergence, which minds that ratio far more than the likelihood does.
    """
    shortfall = (ln_true - ln_density).detach()
    shortfall = (shortfall - shortfall.median()).clamp(max=_GREATEST_SHORTFALL)
    return -torch.softmax(power * shortfall, dim=0) @ ln_density


def _mean_loss(network: Network, examples: Examples) -> float:
    x, y = (network.tensor(values[:_LOSS_EXAMPLES]) for values in (examples.x, examples.y))
    with torch.inference_mode():
        return -network.log_density(x, y).mean().item()


def fit(
    training: ExampleSource,
    held_out: ExampleSource,
    schedule: Schedule,
    *,
    seed: int,
    seconds: float,
    checkpoint: Checkpoint,
    device: torch.device,
    title: str,
) -> Fitted:
    """Train a network, from a checkpoint if there is one.

    Parameters
    ----------
    training, held_out
        The examples to learn from, and those on which the validation loss is measured.
    schedule
        The network's size, the epochs and the learning rate.
    seed
        Each epoch has its own random stream from it, so resuming changes nothing.
    seconds
        The time budget. The learning rate follows the epochs or the clock, whichever is further on,
        so it reaches zero within the budget.
    checkpoint, device, title
        Where the state is kept, where the network runs, and its name in the progress bar.
    """
    first = training(np.random.default_rng([seed, 0]))
    torch.manual_seed(seed)
    network = Network(schedule.architecture(first.x.shape[1], first.y.shape[1]))
    network.standardise(first.x, first.y)
    state = _Optimisation(network.to(device), schedule, seconds)
    state.resume(checkpoint)

    last_saved = state.seconds
    with tqdm(desc=title, total=1.0, initial=state.progress(), bar_format=_BAR) as bar:
        while bar.n < 1:
            rng = np.random.default_rng([seed, state.epoch + 1])
            loss = state.run_epoch(training(rng), rng)
            bar.n = state.progress()
            bar.set_postfix(epoch=state.epoch, loss=f"{loss:.3f}", refresh=False)
            bar.update(0)
            if bar.n == 1 or state.seconds - last_saved > _SECONDS_BETWEEN_SAVES:
                last_saved = state.seconds
                state.save(checkpoint)

    network.eval()
    training_loss, validation_loss = (
        _mean_loss(network, source(np.random.default_rng(seed))) for source in (training, held_out)
    )
    if not math.isfinite(training_loss):
        raise InputError(f"the {title} diverged: lower its learning_rate")
    return Fitted(network, state.epoch, last_saved / 60, training_loss, validation_loss)
