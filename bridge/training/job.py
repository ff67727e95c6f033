"""The training job under `train`, `improve`, `exploit` and sweeps: validate, train, evaluate, report."""

from dataclasses import dataclass, field, replace
from typing import Any

from bridge.core.engine import Engine
from bridge.core.manifest import StoredPlayer, store_players
from bridge.core.players import Player, Script
from bridge.core.runs import RunDirectory
from bridge.evaluation.comparison import Comparison, compare_tests, has_forfeited
from bridge.evaluation.diagnostics import run_smoke_test
from bridge.evaluation.match import create_game_setup
from bridge.evaluation.match_result import MatchResult
from bridge.players.resolver import disambiguate_names, load_player
from bridge.training.config import FixedBotConfig, TrainingConfig
from bridge.training.controls import BASE, UNTRAINED, describe_learning_effect, is_confirmed
from bridge.training.evaluator import Evaluator
from bridge.training.learner import Learner, Metrics, Players, TrainingContext
from bridge.training.manifest import MANIFEST_FILE, TrainingManifest, dump_config
from bridge.training.registry import load_learner
from bridge.training.results import BOT_FILE, CANDIDATE_FILE, REPLAY_FILE, RESULT_FILE, EvaluationResult


@dataclass(frozen=True)
class TrainingJob:
    """One agent to train and test. It holds its players, so a worker needs no shared file system.

    Attributes:
        agent: The agent's name.
        config: The learner's config.
        players: The players of `config.list_player_roles()`.
        engine: The engine to train on.
        evaluation_engine: The engine of the final test.
        untrained: Skip the training, and test the untrained bot.
        agent_file_values: The values in the user's agent file, if there is one.
    """

    agent: str
    config: TrainingConfig
    players: Players
    engine: Engine
    evaluation_engine: Engine
    untrained: bool = False
    agent_file_values: dict[str, Any] = field(default_factory=dict)

    @property
    def learner(self) -> Learner:
        return load_learner(vars(self.config))

    @property
    def rules(self) -> Script | None:
        """The rules of the training and the test, or None for the default ones."""
        return self.config.get_rules(self.players)

    @property
    def is_control(self) -> bool:
        """Whether the job has a test but no training."""
        return self.untrained or isinstance(self.config, FixedBotConfig)

    def create_manifest(self) -> TrainingManifest:
        """Return the manifest that identifies a run of this job."""
        return TrainingManifest(
            agent=self.agent,
            untrained=self.untrained,
            config=self.agent_file_values,
            bots={key: StoredPlayer.from_player(player) for key, player in self.players.items()},
            settings=dump_config(self.config),
            game_version=self.engine.version,
            files=self.config.hash_input_files(),
        )

    def generate_script(self) -> bytes:
        """Return the Lua script that the training starts with."""
        return self.learner.generate_script(self.config, self.players, self.engine.version)

    def validate_inputs(self) -> None:
        """Raise if the script cannot be generated or a bot fails its smoke test. Needs no run directory."""
        if not isinstance(self.config, FixedBotConfig):
            self.generate_script()
        skipped_keys = {
            role.key for role in self.config.list_player_roles() if role.game or role.is_code or role.is_rules
        }
        uncapped_engine = self.evaluation_engine if self.config.fps else self.engine
        for key, player in self.players.items():
            if key not in skipped_keys:
                run_smoke_test(uncapped_engine, player)

    def train_and_evaluate(
        self, run: RunDirectory, show_progress: bool = False, jobs: int | None = None, with_controls: bool = True
    ) -> EvaluationResult:
        """Store the job in `run`, train from its checkpoint, test the bot, and store the result.

        Args:
            run: A new run directory, or one of the same job.
            show_progress: Whether to show progress bars on stderr.
            jobs: The maximum number of worker processes. None uses all cores.
            with_controls: Whether to test the untrained bot and the base bot too, and to give a verdict.
        """
        store_players(run, *self.players.values())
        run.write(MANIFEST_FILE, self.create_manifest(), indent=2)
        context = TrainingContext(run, self.engine, self.players, show_progress, jobs, self.rules)
        if run.has_file(RESULT_FILE):
            stored_result = run.read(RESULT_FILE, EvaluationResult)
            context.diagnostics.update(stored_result.troubles)
            context.lua_runtimes.update(stored_result.lua_runtime)
        metrics = self.train(context)
        result = EvaluationResult(
            training=metrics, troubles=context.diagnostics, lua_runtime=context.lua_runtimes, test=None
        )
        self.evaluate(context, result, with_controls)
        run.write(RESULT_FILE, result, indent=1)
        return result

    def train(self, context: TrainingContext) -> Metrics:
        """Run the learner, which writes bot.lua or candidate.lua. Return its metrics."""
        return {} if self.is_control else self.learner.train(self.config, context)

    def evaluate(self, context: TrainingContext, result: EvaluationResult, with_controls: bool) -> None:
        """Add the final tests to `result`. A candidate becomes bot.lua if they confirm it, or if there are none."""
        run = context.run
        has_candidate = self.config.requires_confirmation() and not self.is_control
        if not self.config.test_games:
            if has_candidate:
                run.write(BOT_FILE, run.read_bytes(CANDIDATE_FILE))
            return

        evaluator = Evaluator(self.config, self.evaluation_engine, self.rules, context.show_progress, context.jobs)
        opponents = self.list_test_opponents()
        opponent_count = len(opponents)
        all_opponents = opponents + [self.players[key] for key in self.config.holdout]
        if self.is_control:
            subject = self._create_untrained_bot()
        else:
            subject = self._read_bot(run, CANDIDATE_FILE if has_candidate else BOT_FILE)
        tests = evaluator.test_player(subject, all_opponents)

        gives_verdict = with_controls and not self.is_control
        base_bot = self.players.get(self.config.get_base_bot() or "")
        if base_bot and (gives_verdict or has_candidate):
            result.controls[BASE] = evaluator.test_control(base_bot, all_opponents)
        if gives_verdict:
            result.controls[UNTRAINED] = evaluator.test_control(self._create_untrained_bot(), opponents)
            result.verdict = describe_learning_effect(
                tests[:opponent_count],
                {name: control_tests[:opponent_count] for name, control_tests in result.controls.items()},
                base_bot.name if base_bot else "",
                self.config.get_no_gain_hint(),
            )

        if has_candidate:
            comparisons: list[Comparison | None] = [
                compare_tests(tests[:opponent_count], result.controls[BASE][:opponent_count])
            ]
            if base_bot and self.config.requires_gauntlet():
                result.gauntlet = evaluator.play_gauntlet(subject, base_bot)
                comparisons.append(result.gauntlet.comparison)
            if is_confirmed(comparisons) and not has_forfeited(tests[:opponent_count]):
                run.write(BOT_FILE, subject.source)
            elif run.read_bytes(BOT_FILE) != subject.source:
                result.rejected = tests
                result.verdict += f" So {BOT_FILE} is kept as it was, and the changes are in {CANDIDATE_FILE}."
                tests = evaluator.test_player(self._read_bot(run, BOT_FILE), all_opponents)
        result.test, *result.further_tests = tests[:opponent_count]
        result.holdouts = tests[opponent_count:]

    def write_report(self, run: RunDirectory, result: EvaluationResult) -> None:
        """Write report.html, and a replay of the beginning of `result.test`."""
        from bridge.training.report import write_report  # Matplotlib is slow to import

        if result.test and result.test.frames:
            self._write_replay(run, result.test)
        write_report(run)

    def _write_replay(self, run: RunDirectory, test: MatchResult) -> None:
        from bridge.reporting.replays import render_excerpt_page  # Numba is slow to import

        bots = disambiguate_names([self._read_bot(run, BOT_FILE), self.list_test_opponents()[0]])
        first_game = create_game_setup(bots, test.settings, 0, self.rules)
        run.write(REPLAY_FILE, render_excerpt_page(self.evaluation_engine, first_game, "the beginning of the test"))

    def _read_bot(self, run: RunDirectory, file_name: str) -> Script:
        """Return the bot in `file_name`. It has the agent's name unless it is the base bot, with nothing learned."""
        source = run.read_bytes(file_name)
        base_bot = self.players.get(self.config.get_base_bot() or "")
        name = f"unchanged {base_bot.name}" if base_bot and base_bot.source == source else self.agent
        return Script(name, source, str(run.path / file_name))

    def _create_untrained_bot(self) -> Player:
        if isinstance(self.config, FixedBotConfig):
            # With an opponent's name, it would make the test rename that opponent.
            bot = self.players[self.config.bot]
            opponent_names = {opponent.name for opponent in self.list_test_opponents()}
            return replace(bot, name=f"control {bot.name}") if bot.name in opponent_names else bot
        generate_bot = self.learner.generate_untrained_bot or self.learner.generate_script
        return Script(f"untrained {self.agent}", generate_bot(self.config, self.players, self.engine.version))

    def list_test_opponents(self) -> list[Player]:
        """Return the opponents of the final test, without the holdouts."""
        if self.config.test_opponent:
            return [self.players[self.config.test_opponent]]
        if self.config.opponent:
            return [self.players[key] for key in dict.fromkeys(self.config.opponent)]
        # Self-play has no opponent. Without an installed game there is no `reduced` either.
        return [load_player("reduced" if self.evaluation_engine.binary_path else "champion", self.evaluation_engine)]
