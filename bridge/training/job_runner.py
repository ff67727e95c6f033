"""Creates or resumes a training job from a user's request, and runs it in a run directory."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bridge.core.config import ensure_list, parse_reference
from bridge.core.errors import InputError
from bridge.core.files import OptionalPath, expand_path
from bridge.core.players import Player, Script
from bridge.core.runs import RunDirectory, find_run_to_resume, open_run
from bridge.core.seeds import generate_seed
from bridge.evaluation.engines import load_rules, open_engine, open_evaluation_engine
from bridge.game.installation import get_builtin_bots
from bridge.players.resolver import disambiguate_names, find_player, load_player, require_lua_bot, serialize_player
from bridge.training.config import TrainingConfig
from bridge.training.config_builder import build_resumed_config, build_training_config, require_effective_keys
from bridge.training.job import TrainingJob
from bridge.training.learner import Players
from bridge.training.manifest import MANIFEST_FILE, TrainingManifest
from bridge.training.registry import get_agent_name, is_config_file, read_agent_config
from bridge.training.results import TrainResult

# A resume may change these, and the budget.
MUTABLE_KEYS = {"rounds", "fps", "engine", "test_games", "test_points", "test_frames"}


@dataclass(frozen=True)
class JobRequest:
    """What a command asks for.

    Attributes:
        agent: The name of a built-in config, or the path of a YAML file.
        overrides: The user's config values. A bot among them may be a policy in Python.
        game: The installation. None is the default one.
        get_defaults: Returns the command's own config values, which replace the agent's. Not called on a resume.
        agent_alias: The name of the trained bot, if it is not the agent's.
    """

    agent: str
    overrides: Mapping[str, Any]
    game: OptionalPath = None
    get_defaults: Callable[[], Mapping[str, Any]] = dict
    agent_alias: str = ""

    @property
    def agent_name(self) -> str:
        return self.agent_alias or get_agent_name(self.agent)


def run_training(
    request: JobRequest,
    *,
    output_directory: OptionalPath,
    resume: bool,
    show_progress: bool,
    run_name: str = "",
    jobs: int | None = None,
) -> TrainResult:
    """Create or resume a job, train, evaluate, and write the report.

    Args:
        request: The agent and its overrides.
        output_directory: The run directory. None creates one under runs/, or resumes the latest one there.
        resume: Whether to continue an existing run.
        show_progress: Whether to show progress bars on stderr.
        run_name: The prefix of a directory's name under runs/. By default, the agent's name.
        jobs: The maximum number of worker processes. None uses all cores.
    """
    run_name = run_name or request.agent_name
    resumed_run = find_run_to_resume(run_name, output_directory, MANIFEST_FILE) if resume else None
    if resumed_run and resumed_run.has_file(MANIFEST_FILE):
        job = resume_job(request, resumed_run)
    else:
        job = create_job(request, default_seed=generate_seed())
        job.validate_inputs()
    with open_run(run_name, output_directory, resumed_run) as run:
        evaluation = job.train_and_evaluate(run, show_progress, jobs)
        job.write_report(run, evaluation)
    return TrainResult(run.path, evaluation)


def create_job(request: JobRequest, default_seed: int = 0) -> TrainingJob:
    """Return the job for a new run. `default_seed` applies if neither the agent nor the overrides have a seed."""
    overrides, policies = _extract_policies(request.overrides)
    agent_values = read_agent_config(request.agent, request.game)
    defaults = {"seed": default_seed, **agent_values, **request.get_defaults()}
    is_user_file = is_config_file(request.agent)
    config = build_training_config(defaults, overrides, check_defaults=is_user_file)
    job = load_job(request.agent_name, config, request.game, policies)
    return replace(job, agent_file_values=agent_values) if is_user_file else job


def resume_job(request: JobRequest, run: RunDirectory) -> TrainingJob:
    """Return the job that continues `run`, with its stored config and its stored copies of the players.

    Overrides, edits of the user's agent file, and bot files that are named again are compared with the run.

    Raises:
        InputError: They change anything but the budget and MUTABLE_KEYS.
    """
    manifest = run.read(MANIFEST_FILE, TrainingManifest)
    if manifest.agent != request.agent_name:
        raise InputError(f"{run.path} is a run of {manifest.agent}, not of {request.agent_name}")
    user_overrides, policies = _extract_policies(request.overrides)
    has_agent_file = is_config_file(request.agent) and expand_path(request.agent).exists()
    agent_values = manifest.config
    if has_agent_file and manifest.config:
        agent_values = read_agent_config(request.agent, request.game)

    deleted_keys = set(manifest.config) - set(agent_values)
    stored_values = {key: value for key, value in manifest.settings.items() if key not in deleted_keys}
    edited_values = {key: value for key, value in agent_values.items() if manifest.config.get(key) != value}
    overrides = edited_values | user_overrides
    config = build_resumed_config(stored_values, overrides)
    require_effective_keys(config, overrides)

    roles = config.list_player_roles()
    reloaded = _list_references(overrides)
    if has_agent_file:  # its Lua file is part of the agent
        reloaded |= {role.reference for role in roles if role.is_code}
    reloaded = {reference for reference in reloaded if expand_path(reference).exists()}
    stored_players = manifest.load_players(run, {role.key for role in roles} - reloaded - set(policies))
    job = load_job(request.agent_name, config, request.game, {**stored_players, **policies})
    job = replace(job, agent_file_values=agent_values)
    manifest.require_resumable_as(job.create_manifest(), run.path, MUTABLE_KEYS | config.get_budget_keys(stored_values))
    return job


def load_job(
    agent_name: str, config: TrainingConfig, game: OptionalPath, loaded_players: Players | None = None
) -> TrainingJob:
    """Open the engines and load the players that `config` needs.

    Args:
        agent_name: The name of the trained bot.
        config: The learner's config.
        game: The installation. None is the default one.
        loaded_players: Players that need not be looked up, by `PlayerRole.key`.
    """
    engine = open_engine(config.engine, config.fps, game, config.jit and config.engine == "sim")
    players = dict(loaded_players or {})
    for role in config.list_player_roles():
        if role.key not in players:
            rules = load_rules(role.reference, engine) if role.is_rules else None
            players[role.key] = rules or find_player(role.reference, get_builtin_bots(role.game or game))
        if role.is_code or role.is_rules:
            continue
        if role.lua_purpose:
            require_lua_bot(players[role.key], role.lua_purpose)
        if not role.game and (isinstance(players[role.key], Script) or role.reference in config.opponent):
            load_player(players[role.key], engine)  # raises if this engine cannot play it
    opponent_fingerprints = {players[key].fingerprint for key in config.opponent}
    for key in config.holdout:
        if players[key].fingerprint in opponent_fingerprints:
            raise InputError(f"{key} cannot be both an opponent and a holdout")
    return TrainingJob(agent_name, config, _disambiguate_players(players), engine, open_evaluation_engine(game))


def _disambiguate_players(players: Players) -> Players:
    """Give different players different names, and equal players the same name."""
    distinct = {player.fingerprint: player for player in players.values()}
    renamed = dict(zip(distinct, disambiguate_names(list(distinct.values())), strict=True))
    return {key: renamed[player.fingerprint] for key, player in players.items()}


def _list_references(values: Mapping[str, Any]) -> set[str]:
    """Return each value, or item of a value, that could name a file."""
    items = (item for value in values.values() for item in ensure_list(value))
    return {parse_reference(item) for item in items if item and isinstance(item, str | Path)}


def _extract_policies(overrides: Mapping[str, Any]) -> tuple[dict[str, Any], Players]:
    """Replace each policy in Python among `overrides` by a key that can be stored. Also return them by that key."""
    policies: dict[str, Player] = {}

    def replace_policy(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [replace_policy(item) for item in value]
        if not (isinstance(value, Player) or callable(value) or hasattr(value, "predict")):
            return value
        player = find_player(value, {})
        key = serialize_player(value, player)
        while policies.setdefault(key, player) != player:
            key += "'"
        return key

    return {key: replace_policy(value) for key, value in overrides.items()}, policies
