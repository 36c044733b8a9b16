"""The TOML file that says what to train."""

import math
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, TypeVar

from ..flows.weights import Architecture
from ..priors.config import prior_description
from ..support.errors import InputError
from ..support.toml import read_toml

__all__ = ["Config", "FlowSettings", "ProposalSettings", "Schedule", "read_config"]

T = TypeVar("T")

_LEAST_EOS, _MOST_EOS = 1000, 5_000_000


def _setting(default: float, low: float, high: float) -> Any:
    return field(default=default, metadata={"range": (low, high)})


@dataclass(frozen=True)
class Schedule:
    """A network's size, and how it is trained."""

    transforms: int = _setting(8, 1, 64)
    blocks: int = _setting(1, 1, 16)
    neurons: int = _setting(32, 1, 2048)
    batch_norm: bool = _setting(False, False, True)
    epochs: int = _setting(100, 1, 1_000_000)
    batch_size: int = _setting(1024, 16, 1_000_000)
    learning_rate: float = _setting(0.005, 1e-8, 1)

    def architecture(self, outputs: int, conditions: int) -> Architecture:
        """Return the network's shape."""
        return Architecture(
            outputs, conditions, self.transforms, self.blocks, self.neurons, self.batch_norm
        )


@dataclass(frozen=True)
class FlowSettings(Schedule):
    """The paper's flow, for `--method paper`."""

    pca_terms: int = _setting(12, 1, 100)
    n_eos: int = _setting(_MOST_EOS, _LEAST_EOS, _MOST_EOS)
    """It uses at most so many of the model's EOSs."""


@dataclass(frozen=True)
class ProposalSettings(Schedule):
    """The proposal of `--method flow`."""

    blur: float = _setting(0.08, 0.005, 1)


@dataclass(frozen=True)
class Config:
    """Everything that decides a model. docs/training.md describes each setting."""

    name: str
    prior: dict[str, Any]
    flow: FlowSettings | None
    proposal: ProposalSettings | None
    seed: int = _setting(1, 0, 2**63 - 1)
    n_eos: int = _setting(100_000, _LEAST_EOS, _MOST_EOS)
    minutes: float = _setting(math.inf, 0.01, math.inf)
    validation_events: int = _setting(200, 10, 100_000)


def _checked(kind: type[T], table: Any, where: str, **given: Any) -> T:
    if not isinstance(table, dict):
        raise InputError(f"{where} must be a table of settings")
    known = {item.name: item for item in fields(kind) if item.metadata}  # type: ignore[arg-type]
    for key, value in table.items():
        if key not in known:
            raise InputError(f"{where} has no setting {key!r}: it takes {', '.join(known)}")
        low, high = known[key].metadata["range"]
        expected = type(known[key].default)
        right_type = type(value) is expected or (expected is float and type(value) is int)
        if not (right_type and low <= value <= high):
            wanted = f"{'a number' if expected is float else 'an integer'} from {low} to {high}"
            wanted = "true or false" if expected is bool else wanted
            raise InputError(f"{where}: {key} is {value!r}, but must be {wanted}")
    return kind(**table, **given)


def _flow(kind: type[T], table: dict[str, Any], key: str, path: Path) -> T | None:
    """Take one flow's settings out of `table`. It is None if they are `false`."""
    wanted = table.pop(key, {})
    return None if wanted is False else _checked(kind, wanted, f"[{key}] in {path}")


def read_config(path: Path) -> Config:
    """Return the checked settings of a file."""
    table = read_toml(path)
    prior = prior_description(table.pop("prior", None), path)
    flow, proposal = (
        _flow(FlowSettings, table, "flow", path),
        _flow(ProposalSettings, table, "proposal", path),
    )
    if not (flow or proposal):
        raise InputError(f"{path} asks for no flow: give the file itself as --model, untrained")
    return _checked(
        Config, table, str(path), name=path.stem, prior=prior, flow=flow, proposal=proposal
    )
