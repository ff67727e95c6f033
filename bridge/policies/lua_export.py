"""Rendering a policy as one standalone Lua bot."""

from collections.abc import Mapping, Sequence

import numpy as np

from bridge.core.errors import InputError
from bridge.lua.templates import render_template
from bridge.policies.preprocessing import PreprocessingStep
from bridge.policies.spaces import ACTIONS, FEATURES, OBSERVATION_CLIP
from bridge.policies.spec import ExportConfig, Layer, PolicySpec, embed_spec, validate_shapes

# Lua takes about 12 ns for each weight, and the game has 13 ms for each frame.
SECONDS_PER_WEIGHT = 12e-9
MAX_SECONDS_PER_FRAME = 0.002
MAX_SECONDS_PER_DECISION = 0.008

DISTILLATION_HINT = 'To use it in the real game, distill it into a Lua bot: bridge.train("dagger", teacher=model)'


def render_network_bot(
    layers: list[Layer],
    config: ExportConfig,
    header: Mapping[str, object],
    preprocessing: Sequence[PreprocessingStep] = (),
) -> bytes:
    """Return the Lua source of a bot that plays a network and contains its policy spec.

    Args:
        layers: The network. Its weights are stored as float32.
        config: How the bot turns the network's scores into play.
        header: Names and values for the comment at the top of the file.
        preprocessing: The steps between an observation and the first layer.

    Raises:
        InputError: The network has the wrong shape, is too slow for the game, or has weights that are not finite.
    """
    spec = PolicySpec(layers, config, preprocessing)
    _require_exportable(spec)
    layer_sizes = [spec.input_size, *(len(layer.biases) for layer in layers)]
    title = f"A network of {'-'.join(map(str, layer_sizes))} units."

    def render_bot(spec_statement: str) -> bytes:
        return render_policy_bot(
            "network",
            config,
            header,
            title=title,
            spec_statement=spec_statement,
            layers=layers,
            preprocessing=preprocessing,
            is_stateful=bool(preprocessing),
        )

    return embed_spec(spec, render_bot)


def render_policy_bot(
    kind: str, config: ExportConfig, header: Mapping[str, object], *, is_stateful: bool = False, **model: object
) -> bytes:
    """Return the Lua source of a bot from the template lua_templates/policies/`kind`.lua.j2.

    Args:
        kind: "network", "tree", "nearest" or "python".
        config: How the bot turns the policy's scores into play.
        header: Names and values for the comment at the top of the file.
        is_stateful: Whether the policy needs the Lua local `is_episode_start` to reset its state.
        **model: The template's own variables, and `title`, the first line of the file.
    """
    return render_template(
        f"policies/{kind}",
        features=FEATURES,
        observation_clip=OBSERVATION_CLIP,
        actions=ACTIONS,
        config=config,
        header=header,
        is_stateful=is_stateful,
        **model,
    )


def _require_exportable(spec: PolicySpec) -> None:
    try:
        validate_shapes(spec)
    except ValueError as error:
        raise InputError(str(error)) from None
    weight_count = sum(layer.weights.size for layer in spec.layers)
    seconds = SECONDS_PER_WEIGHT * weight_count
    max_seconds = min(MAX_SECONDS_PER_FRAME * spec.config.frame_skip, MAX_SECONDS_PER_DECISION)
    if seconds > max_seconds:
        raise InputError(
            f"with {weight_count:,} weights a decision would take about {seconds * 1000:.1f} ms, but the limit at "
            f"frame_skip={spec.config.frame_skip} is {max_seconds * 1000:.0f} ms. {DISTILLATION_HINT}"
        )
    for number, layer in enumerate(spec.layers, start=1):
        if not all(np.isfinite(values.astype(np.float32)).all() for values in (layer.weights, layer.biases)):
            raise InputError(f"the network has diverged: some weights of layer {number} are not finite")
