"""From a config to a validated model file."""

import hashlib
import logging
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from .. import __version__
from ..flows.export import with_graph
from ..flows.file import write_model
from ..flows.model import Model, PaperFlow, ProposalFlow, Training
from ..flows.network import choose_device
from ..flows.paper import Basis, extent
from ..flows.weights import TrainedNetwork
from ..priors.registry import describe_prior, make_prior
from ..priors.survey import Extent, survey_prior
from ..support.errors import InputError
from ..support.files import write_set
from .config import Config, FlowSettings, ProposalSettings, Schedule
from .fit import Checkpoint, fit
from .simulate import (
    ExampleSource,
    TrainingSet,
    anchor_table,
    draw_training_sets,
    paper_examples,
    proposal_examples,
)
from .validate import validate

__all__ = ["train"]

logger = logging.getLogger(__name__)

_PROPOSAL_SHARE = 0.7
"""Of a time budget, where there are two flows. The proposal decides the speed of every analysis."""
_FINGERPRINT_CURVES = 1000
"""These many of the training set tell a checkpoint whether the prior's tables have changed."""


@dataclass
class _Trainer:
    """Trains the flows of one model, and keeps their checkpoints and losses."""

    config: Config
    output: Path
    device: torch.device
    training: TrainingSet
    held_out: TrainingSet
    checkpoints: list[Path] = field(default_factory=list)
    losses: dict[str, Any] = field(default_factory=dict)

    def _network(
        self,
        part: str,
        schedule: Schedule,
        share: float,
        seen: ExampleSource,
        unseen: ExampleSource,
    ) -> TrainedNetwork:
        identity = repr((replace(self.config, minutes=0, validation_events=0, name=""), part))
        curves = self.training.stars.energy_density[:_FINGERPRINT_CURVES]
        path = self.output.with_name(f"{self.output.stem}.{part}.checkpoint")
        self.checkpoints.append(path)
        fitted = fit(
            seen,
            unseen,
            schedule,
            seed=self.config.seed,
            seconds=60 * self.config.minutes * share,
            checkpoint=Checkpoint(
                path, hashlib.sha256(identity.encode() + curves.tobytes()).hexdigest()
            ),
            device=self.device,
            title=part,
        )
        self.losses[part] = {
            "epochs": fitted.epochs,
            "minutes": fitted.minutes,
            "training_loss": fitted.training_loss,
            "validation_loss": fitted.validation_loss,
        }
        return with_graph(fitted.network.trained())

    def proposal(self, settings: ProposalSettings) -> ProposalFlow:
        edges, probability = anchor_table(self.training.stars, settings.blur)
        seen, unseen = (
            proposal_examples(draws, settings.blur, edges, probability)
            for draws in (self.training, self.held_out)
        )
        share = _PROPOSAL_SHARE if self.config.flow else 1
        network = self._network("proposal", settings, share, seen, unseen)
        return ProposalFlow(network, settings.blur, edges, probability)

    def paper(self, settings: FlowSettings, rng: np.random.Generator) -> PaperFlow:
        used = settings.n_eos / self.config.n_eos
        training, held_out = (
            draws.stars[: round(used * len(draws.stars))]
            for draws in (self.training, self.held_out)
        )
        basis = Basis.fit(training, settings.pca_terms)
        seen, unseen = paper_examples(training, basis), paper_examples(held_out, basis)
        share = 1 - _PROPOSAL_SHARE if self.config.proposal else 1
        network = self._network("flow", settings, share, seen, unseen)
        examples = seen(rng)
        ln_lambda_1, ln_lambda_2 = examples.y[:, 2:].T
        least_ratio = min(0.0, float((ln_lambda_2 - ln_lambda_1).min()))
        return PaperFlow(network, basis, extent(examples.x), extent(examples.y), least_ratio)


def train(config: Config, output: Path, *, device: str = "auto") -> Model:
    """Train, validate and save a model, resuming from any checkpoints beside `output`.

    An earlier file of that name is kept, with the ending `.old`.
    """
    chosen, prior = choose_device(device), make_prior(config.prior)
    if prior.dimension < 2:
        raise InputError("a flow needs at least 2 latents: give the prior a dimension of 2")
    prior.curves(np.zeros((1, prior.dimension)))  # Tables of stars alone refuse this.
    rng = np.random.default_rng(config.seed)
    logger.info("Solving %s EOSs of the %s prior", f"{config.n_eos:,}", config.prior["name"])
    trainer = _Trainer(config, output, chosen, *draw_training_sets(prior, config.n_eos, rng))
    model = Model(
        name=config.name,
        prior=prior,
        recipe=describe_prior(prior, config.prior),
        proposal=trainer.proposal(config.proposal) if config.proposal else None,
        paper=trainer.paper(config.flow, rng) if config.flow else None,
        stored_extent=Extent.of(trainer.training.stars, trainer.training.acceptance),
        stored_survey=survey_prior(prior, trainer.training.stars),
    )
    validation = validate(model, n_events=config.validation_events, device=device)
    machine = {"version": __version__, "device": chosen.type, "threads": torch.get_num_threads()}
    training = Training(
        config={key: value for key, value in asdict(config).items() if key != "prior"},
        losses=machine | trainer.losses,
        validation=validation.figures(),
        passed=validation.passed,
    )
    model = replace(model, training=training)
    write_set(output, {output: partial(write_model, model)})
    for path in trainer.checkpoints:
        path.unlink(missing_ok=True)
    return model
