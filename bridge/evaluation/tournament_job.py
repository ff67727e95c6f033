"""Creates or resumes a tournament, and stores what identifies it in its run directory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from bridge.core.config import validate_config
from bridge.core.engine import Engine
from bridge.core.errors import InputError
from bridge.core.files import OptionalPath
from bridge.core.manifest import StoredPlayer, store_players
from bridge.core.players import Player, Script
from bridge.core.runs import RunDirectory
from bridge.core.seeds import generate_seed
from bridge.evaluation.engines import load_rules, open_engine
from bridge.evaluation.entrants import RULES_KEY, TournamentManifest
from bridge.evaluation.match_config import MatchConfig
from bridge.evaluation.tournament import play_tournament
from bridge.evaluation.tournament_result import TournamentResult
from bridge.players.resolver import PlayerLike

TOURNAMENT_MANIFEST_FILE = "tournament.json"
DEFAULT_GAMES_PER_PAIRING = 2
WORKER_KEYS = ("jobs", "cluster")  # they do not affect the results, so a resume does not inherit them
MUTABLE_KEYS = {"games", *WORKER_KEYS}  # a resume may change these


@dataclass(frozen=True)
class TournamentJob:
    """A validated tournament.

    Attributes:
        engine: The engine to play on.
        config: The config of each pairing's match.
        players: The bots, by their entrant index in `manifest`.
        rules: The rules script. None is the game's default.
        manifest: Identifies the run.
    """

    engine: Engine
    config: MatchConfig
    players: Mapping[int, Player]
    rules: Script | None
    manifest: TournamentManifest

    def play_missing_games(self, run: RunDirectory, show_progress: bool) -> TournamentResult:
        """Store the job in `run`, play the games that `run` lacks, and return the results of all games."""
        store_players(run, *self.players.values())
        if self.rules:
            store_players(run, self.rules)
        run.write(TOURNAMENT_MANIFEST_FILE, self.manifest, indent=2)
        return play_tournament(self.engine, self.players, self.config, self.rules, run, show_progress)


def create_tournament_job(
    bots: Sequence[PlayerLike],
    overrides: Mapping[str, Any],
    rules: OptionalPath,
    game: OptionalPath,
    resumed_run: RunDirectory | None,
) -> TournamentJob:
    """Return the job for a new tournament, or the one that continues `resumed_run`.

    Args:
        bots: The participants. If empty, those of `resumed_run`.
        overrides: The user's values for MatchConfig.
        rules: The name or path of the rules. None is those of `resumed_run`, or the game's default.
        game: The installation. None is the default one.
        resumed_run: The run to continue, if any.

    Raises:
        InputError: A value is invalid, or it differs from the resumed run's and is not in MUTABLE_KEYS.
    """
    stored_manifest = None
    if resumed_run and resumed_run.has_file(TOURNAMENT_MANIFEST_FILE):
        stored_manifest = resumed_run.read(TOURNAMENT_MANIFEST_FILE, TournamentManifest)
    config = _build_config(stored_manifest, overrides)
    engine = open_engine(config.engine, config.fps, game, config.jit)

    rules_script = load_rules(rules, engine)
    if resumed_run and stored_manifest and not rules and (stored_rules := stored_manifest.bots.get(RULES_KEY)):
        rules_script = Script(stored_rules.name, stored_rules.read_source(resumed_run))
    manifest = TournamentManifest(
        settings=config.model_dump(),
        game_version=engine.version,
        bots={RULES_KEY: StoredPlayer.from_player(rules_script)} if rules_script else {},
        files={RULES_KEY: rules_script.fingerprint if rules_script else ""},
    )
    if resumed_run and stored_manifest:
        # `bots` has only the rules, whose change `files` already reports.
        stored_settings = {"jit": False} | stored_manifest.settings  # releases before 0.4 had no such key
        stored_manifest.model_copy(update={"bots": {}, "settings": stored_settings}).require_same(
            manifest, resumed_run.path, MUTABLE_KEYS
        )
        manifest.entrants = stored_manifest.entrants
        manifest.field = stored_manifest.field

    players = manifest.register_bots([bots] if isinstance(bots, str) else bots, engine, resumed_run)
    if len(players) < 2:
        raise InputError(f"a tournament needs two or more bots, but bots has {len(players)}")
    return TournamentJob(engine, config, players, rules_script, manifest)


def _build_config(stored_manifest: TournamentManifest | None, overrides: Mapping[str, Any]) -> MatchConfig:
    if stored_manifest:
        defaults = stored_manifest.settings | dict.fromkeys(WORKER_KEYS)
    else:
        defaults = {"seed": generate_seed(), "games": DEFAULT_GAMES_PER_PAIRING}
    config = validate_config(MatchConfig, defaults, overrides)
    if isinstance(config.strength, tuple):
        raise InputError(f"in a tournament all bots have one strength, not strength={config.strength}")
    if config.games % 2:
        raise InputError(
            f"a tournament needs an even number of games, so that each bot plays both sides, not games={config.games}"
        )
    return config
