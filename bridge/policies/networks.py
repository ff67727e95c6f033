"""Loading the network of a stored bot, to continue training it or to run it without Lua."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bridge.core.errors import InputError
from bridge.core.players import Player
from bridge.policies.legacy_spec import read_legacy_spec
from bridge.policies.spec import ExportConfig, Layer, NewerSpecError, StoredSpec, read_spec

_LOG_EPSILON = 1e-30


def read_layers(bot: Player) -> list[Layer]:
    """Return the exact float32 layers of a network bot of any release, even if its code was edited.

    The list is empty if the bot contains no network, or if its network expects preprocessed observations.

    Raises:
        InputError: A later release wrote the bot's policy spec.
    """
    try:
        stored = _read_any_spec(bot)
    except NewerSpecError as error:
        raise InputError(f"cannot read the network of {bot.name}: {error}. Upgrade blobby-bridge") from None
    return stored.spec.layers if stored and not stored.spec.preprocessing else []


def _read_any_spec(bot: Player) -> StoredSpec | None:
    return read_spec(bot.source) or read_legacy_spec(bot.source)


@dataclass(frozen=True)
class NativeNetwork:
    """The network of a bot, evaluated in compiled code for a batch of environments instead of in Lua."""

    layers: list[Layer]
    config: ExportConfig

    @classmethod
    def from_bot(cls, bot: Player) -> NativeNetwork | None:
        """Return the bot's network, or None if the bot must play as Lua.

        A bot must play as Lua if it is no network, was edited, has a newer spec version, or has preprocessing or noise,
        which this class does not apply.
        """
        try:
            stored = _read_any_spec(bot)
        except NewerSpecError:
            return None
        if stored is None or not stored.is_unedited:
            return None
        spec = stored.spec
        if spec.preprocessing or spec.config.noise_scale is not None:
            return None
        return cls(spec.layers, spec.config)

    @cached_property
    def _compiled_mlp(self) -> Callable[[np.ndarray], np.ndarray]:
        from bridge.policies.mlp import CompiledMLP  # importing Numba is slow

        return CompiledMLP(self.layers)

    def select_actions(self, observations: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Return one action index for each row of `observations`. `rng` is used only at a temperature above 0."""
        scores = self._compiled_mlp(observations)
        if self.config.temperature:  # the Gumbel-max trick, as in the Lua
            exponentials = rng.standard_exponential(scores.shape, np.float32)
            scores -= self.config.temperature * np.log(exponentials + _LOG_EPSILON)
        return scores.argmax(1)
