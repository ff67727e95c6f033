"""Plays the final test of a training job, on seeds that training never uses."""

from collections.abc import Sequence

from bridge.core.engine import Engine
from bridge.core.players import Player, Script
from bridge.core.seeds import derive_seed
from bridge.evaluation.engines import open_engine
from bridge.evaluation.gauntlet import GAUNTLET_DEFAULTS, run_gauntlet
from bridge.evaluation.gauntlet_result import GauntletResult
from bridge.evaluation.match import play_match
from bridge.evaluation.match_config import MatchConfig
from bridge.evaluation.match_result import MatchResult
from bridge.training.config import TrainingConfig


class Evaluator:
    """Plays test matches on fixed seeds, and each pairing only once.

    Args:
        config: Gives the seed, the strength and the size of the test.
        engine: The evaluation engine. A player that is not a Lua bot is tested on its simulator.
        rules: The rules script, or None for the default rules.
        show_progress: Whether to show a progress bar on stderr.
        jobs: The maximum number of worker processes. None uses all cores.
    """

    def __init__(
        self, config: TrainingConfig, engine: Engine, rules: Script | None, show_progress: bool, jobs: int | None
    ) -> None:
        self._config = config
        self._engine = engine
        self._rules = rules
        self._show_progress = show_progress
        self._jobs = jobs
        self._results: dict[tuple[bytes, Player], MatchResult] = {}

    def test_player(self, player: Player, opponents: Sequence[Player]) -> list[MatchResult]:
        """Return the match of `player` against each of `opponents`."""
        return [self._get_match(player, opponent) for opponent in opponents]

    def test_control(self, control: Player, opponents: Sequence[Player]) -> list[MatchResult | None]:
        """As `test_player`, but with None for a bot against itself, whose share is 50% by symmetry."""
        return [
            None if opponent.source == control.source else self._get_match(control, opponent) for opponent in opponents
        ]

    def play_gauntlet(self, player: Player, control: Player) -> GauntletResult:
        """Return the default gauntlet of `player`, with that of `control` on the same seeds."""
        config = self._config
        values = {"strength": config.strength, "seed": derive_seed(config.seed, "gauntlet"), "jobs": self._jobs}
        match_config = MatchConfig.model_validate(GAUNTLET_DEFAULTS | values | {"jit": config.jit})
        simulator = open_engine("sim", game=self._engine.binary_path, jit=config.jit)
        return run_gauntlet(simulator, player, control, match_config, self._rules, self._show_progress)

    def _get_match(self, player: Player, opponent: Player) -> MatchResult:
        key = (player.source, opponent)
        if key not in self._results:
            self._results[key] = self._play_match(player, opponent)
        return self._results[key]

    def _play_match(self, player: Player, opponent: Player) -> MatchResult:
        engine = self._engine
        if not (isinstance(player, Script) and isinstance(opponent, Script)):
            engine = open_engine("sim", game=engine.binary_path)
        match_config = MatchConfig.model_validate(
            {
                "engine": engine.name,
                "games": self._config.test_games,
                "points": self._config.test_points,
                "strength": self._config.strength,
                "frame_limit": self._config.test_frames,
                "seed": derive_seed(self._config.seed, "test"),
                "jobs": self._jobs,
            }
        )
        return play_match(engine, [player, opponent], match_config, self._rules, self._show_progress)
