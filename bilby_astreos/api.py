"""The analyses, as functions that write nothing."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .assembly import (
    choose_model,
    choose_run,
    extra_likelihoods,
    observations_of,
    plan_of,
    provenance_of,
)
from .choices import Choices, Reading, Source
from .fitting import read_event
from .flows.loading import ModelLike
from .inference.analysis import draw_prior
from .inference.bayes_factors import bayes_factors
from .inference.catalogue import analyse_catalogue
from .inference.observations import Observations
from .inference.paper import equation_2
from .inference.single import analyse_merger
from .likelihoods.function import LikelihoodLike
from .likelihoods.merger.fit import fit_merger
from .likelihoods.population.models import PopulationModel
from .priors.named import named_families
from .results.comparison import Comparison
from .results.posterior import Posterior
from .results.record import Record
from .sources import Inputs, as_list, checked_bounds, read_inputs
from .support.errors import InputError
from .support.labels import checked_label, default_label
from .support.options import N_SAMPLES
from .support.threads import single_threaded_libraries

__all__ = ["combine", "compare", "postprocess", "sample_prior"]


@single_threaded_libraries()
def postprocess(
    source: Any,
    model: ModelLike | None = None,
    method: str = "flow",
    n_samples: int = N_SAMPLES,
    seed: int | None = None,
    *,
    label: str | None = None,
    device: str = "auto",
    analysis: str | None = None,
    prior_file: str | Path | None = None,
    redshift: float | None = None,
    columns: str | None = None,
    likelihoods: Iterable[LikelihoodLike] = (),
    lambda_tilde_bounds: tuple[float, float] | None = None,
    chiral_eft: str | Path | None = None,
    chiral_eft_density: float | None = None,
    pqcd: bool | float | None = None,
    maximum_mass_below: float | tuple[float, float] | None = None,
    symmetry_energy: Sequence[float] | None = None,
) -> Posterior:
    """Return the EOS posterior of one merger.

    Parameters
    ----------
    source
        The path of a PE result, a bilby `Result`, or a data frame.
    model
        The EOS prior: a shipped model's name, a trained model's file, a TOML file with a `[prior]`,
        a folder, set or list of tables, or a `Prior`. The default is `polytrope`, or `paper` for
        that method.
    method
        `flow` samples the posterior, `exact` does so without the flow, and `paper` is the paper's
        Eq. 2.
    n_samples
        How many equal-weight samples to return.
    seed
        The default is a fresh one, which the result records.
    label
        How the names of saved files start. The default comes from the source.
    device
        Where the flow runs: `auto`, `cpu` or `cuda`.
    analysis, prior_file, redshift
        Which analysis of a file that has several; the PE prior, in bilby's format; and the
        redshift that converts detector-frame masses. By default they come from the source.
    columns
        The leading columns of each file that names none, with commas between. `_` skips one.
    likelihoods
        Your own: functions from an `EOS` batch to ln L, or instances of `Likelihood`.
    lambda_tilde_bounds
        The least and the greatest Λ̃ that the merger may have, as from its kilonova.
    chiral_eft, chiral_eft_density
        A band of chiral EFT, by name or as a table, and the density in fm⁻³ up to which it applies.
    pqcd
        True to match perturbative QCD at the centre of the heaviest star, or a density in fm⁻³.
    maximum_mass_below
        An upper bound on the maximum mass in M☉, or a bound and its standard deviation.
    symmetry_energy
        Esym, its standard deviation, Lsym and its standard deviation in MeV, and any correlation.

    Raises
    ------
    InputError
        If the input cannot be answered. The message names the cause and the remedy.
    """
    choices = Choices(
        model=model,
        method=method,
        n_samples=n_samples,
        seed=seed,
        device=device,
        chiral_eft=chiral_eft,
        chiral_eft_density=chiral_eft_density,
        pqcd=pqcd,
        maximum_mass_below=maximum_mass_below,
        symmetry_energy=symmetry_energy,
    )
    run, seed = choose_run(choices)
    extra, bounds = extra_likelihoods(choices, likelihoods), checked_bounds(lambda_tilde_bounds)
    if run.method == "paper" and (extra or bounds):
        raise InputError(
            "the paper's Eq. 2 takes no other likelihood: use the method flow or exact"
        )
    chosen = choose_model(choices, (), columns)
    label = None if label is None else checked_label(label)
    event = read_event(Source(source, Reading(analysis, prior_file, redshift, columns), label))
    inputs = Inputs(names=[event.file_name] if event.file_name else [])
    inputs.add_merger(fit_merger(event), bounds)
    observations = observations_of(inputs, choices, extra).for_prior(chosen.prior)
    if run.method == "paper":
        samples = equation_2(event, chosen, run)
    else:
        samples = analyse_merger(observations, chosen, run)
    provenance = provenance_of(chosen, run, seed, samples, inputs.names)
    return Posterior(Record(event.label, samples, observations, provenance))


@single_threaded_libraries()
def combine(
    sources: Iterable[Any] = (),
    model: ModelLike | None = None,
    method: str | None = None,
    n_samples: int | None = None,
    seed: int | None = None,
    *,
    pulsar_masses: Iterable[tuple[float, float]] = (),
    mass_radius: Iterable[str | Path] = (),
    likelihoods: Iterable[LikelihoodLike] = (),
    population: str | PopulationModel | None = None,
    selection: str | Path | None = None,
    pulsar_population: str | None = None,
    distinct: bool | None = None,
    label: str | None = None,
    device: str = "auto",
    analysis: str | None = None,
    prior_file: str | Path | None = None,
    redshift: float | None = None,
    columns: str | None = None,
    lambda_tilde_bounds: Mapping[str, tuple[float, float]] | None = None,
    chiral_eft: str | Path | None = None,
    chiral_eft_density: float | None = None,
    pqcd: bool | float | None = None,
    maximum_mass_below: float | tuple[float, float] | None = None,
    symmetry_energy: Sequence[float] | None = None,
) -> Posterior:
    """Return the one EOS posterior of many observations.

    An option that is left out comes from any ANALYSIS.toml among the sources, then from any earlier
    combination among them, and then has its default.

    Parameters
    ----------
    sources
        Whatever `postprocess` takes; earlier results, as files or as `Posterior` objects; and at
        most one ANALYSIS.toml.
    pulsar_masses
        Pairs of a mass and its standard deviation, in M☉.
    mass_radius
        Files of one star's mass and radius samples each.
    population
        The neutron stars' masses in mergers: `fitted`, `flat`, `uniform`, `gaussian`, `two-peak`,
        a `Population` or a `PopulationModel`. The default is `fitted`, or `flat` for one merger.
    selection
        Which mergers are found: `chirp-mass`, `none`, or a table of found injections. The default
        is `chirp-mass`, or `none` for one merger.
    pulsar_population
        The pulsars' masses: `flat`, which is the default, or `uniform`.
    distinct
        True if mergers that look like two runs on one signal are known to be different.
    lambda_tilde_bounds
        The least and the greatest Λ̃ of some mergers, by their labels.
    label
        The default is `combined`, or the name of the ANALYSIS.toml.
    analysis, prior_file, redshift, columns
        As for `postprocess`, for every input that does not say otherwise in the ANALYSIS.toml.
    model, method, n_samples, seed, device, likelihoods
        As for `postprocess`, but there is no `paper` method.
    chiral_eft, chiral_eft_density, pqcd, maximum_mass_below, symmetry_energy
        As for `postprocess`.
    """
    asked = Choices(
        model=model,
        method=method,
        n_samples=n_samples,
        seed=seed,
        device=device,
        label=label,
        population=population,
        selection=selection,
        pulsar_population=pulsar_population,
        distinct=distinct,
        chiral_eft=chiral_eft,
        chiral_eft_density=chiral_eft_density,
        pqcd=pqcd,
        maximum_mass_below=maximum_mass_below,
        symmetry_energy=symmetry_energy,
    )
    plan = plan_of(sources, pulsar_masses, mass_radius, asked)
    choices = plan.choices
    run, seed = choose_run(choices)
    if run.method == "paper":
        raise InputError("the paper's Eq. 2 cannot combine events: use the method flow or exact")
    label, extra = (
        checked_label(choices.label or "combined"),
        extra_likelihoods(choices, likelihoods),
    )
    if choices.model is not None:  # A fault in it should not wait for a thousand fits.
        choices = replace(choices, model=choose_model(choices, (), columns))

    inputs = read_inputs(plan, Reading(analysis, prior_file, redshift, columns))
    inputs.bound(lambda_tilde_bounds or {})
    chosen = choose_model(choices, inputs.combinations, columns)
    observations = observations_of(inputs, choices, extra).for_prior(chosen.prior)
    if not observations.labels:
        raise InputError("there is nothing to combine: give at least one observation")
    samples = analyse_catalogue(observations, chosen, run)
    provenance = replace(
        provenance_of(chosen, run, seed, samples, inputs.names), analysis=plan.text
    )
    return Posterior(Record(label, samples, observations, provenance))


@single_threaded_libraries()
def sample_prior(
    model: ModelLike | None = None,
    n_samples: int = N_SAMPLES,
    seed: int | None = None,
    *,
    label: str | None = None,
    columns: str | None = None,
) -> Posterior:
    """Return samples of an EOS prior, after its cuts, as a `Posterior` of no observation.

    The parameters are those of `postprocess`. The default label is the model's name and `_prior`.
    """
    choices = Choices(model=model, method="exact", n_samples=n_samples, seed=seed)
    (run, seed), chosen = choose_run(choices), choose_model(choices, (), columns)
    label = checked_label(label or default_label(f"{chosen.name}_prior"))
    samples = draw_prior(chosen, run)
    return Posterior(
        Record(label, samples, Observations(), provenance_of(chosen, run, seed, samples, ()))
    )


@single_threaded_libraries()
def compare(
    sources: Iterable[Any],
    eos: Iterable[str | Path],
    reference: str | Path = "SLY",
    *,
    pulsar_masses: Iterable[tuple[float, float]] = (),
    mass_radius: Iterable[str | Path] = (),
    likelihoods: Iterable[LikelihoodLike] = (),
    population: str | PopulationModel | None = None,
    selection: str | Path | None = None,
    pulsar_population: str | None = None,
    distinct: bool | None = None,
    label: str | None = None,
    analysis: str | None = None,
    prior_file: str | Path | None = None,
    redshift: float | None = None,
    columns: str | None = None,
) -> Comparison:
    """Return the Bayes factors of named EOSs, from every observation among the sources.

    Parameters
    ----------
    sources
        As for `combine`. They must hold at least one merger.
    eos
        LALSimulation's names, `all` for every one of them, or the paths of tables.
    reference
        The EOS to measure against, as a name or a path.
    label
        The default is the merger's, or `combined`.
    pulsar_masses, mass_radius, likelihoods, population, selection, pulsar_population, distinct
        As for `combine`.
    analysis, prior_file, redshift, columns
        As for `combine`.
    """
    asked = Choices(
        label=label,
        population=population,
        selection=selection,
        pulsar_population=pulsar_population,
        distinct=distinct,
    )
    plan = plan_of(sources, pulsar_masses, mass_radius, asked)
    named, reference = named_families(as_list(eos), reference, columns=columns)
    inputs = read_inputs(plan, Reading(analysis, prior_file, redshift, columns))
    if not inputs.fits:
        raise InputError("there is no merger to compare EOSs with: give at least one")
    observations = observations_of(
        inputs, plan.choices, extra_likelihoods(plan.choices, likelihoods)
    )
    labels = observations.labels
    label = checked_label(plan.choices.label or (labels[0] if len(labels) == 1 else "combined"))
    families = {name: one.eos for name, one in named.items()}
    verdicts = bayes_factors(observations, families, reference, np.random.default_rng(0))
    notes = {name: one.notes for name, one in named.items() if one.notes}
    return Comparison(label, reference, verdicts, observations, notes)
