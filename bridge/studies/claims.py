"""The thesis's claims, and the rules that decide each of them from a rerun."""

from enum import StrEnum
from typing import NamedTuple

from bridge.core.tables import format_share
from bridge.evaluation.match_result import MatchResult
from bridge.evaluation.stats import Interval, compute_mean_interval, compute_wilson_interval
from bridge.studies.sweeps import SweepResult

THESIS_AGENTS = ("pure", "deferred", "standard")
EQUIVALENCE_MARGIN = 0.05  # a difference in the share of the rallies that is too small to matter


class Verdict(StrEnum):
    """The outcome of testing a claim, as it is printed."""

    CONFIRMED = "confirmed"
    REFUTED = "refuted"
    EQUAL = f"equal within {EQUIVALENCE_MARGIN:.0%}"
    UNDECIDED = "undecided"


class Claim(NamedTuple):
    """A statement of the thesis, its verdict, and the measurements behind it."""

    claim: str
    verdict: Verdict
    evidence: str


def get_replication_name(agent: str) -> str:
    """Return the name of the condition that trains `agent` once and tests it as the thesis does."""
    return f"{agent} as in the thesis"


def decide_exceeds(interval: Interval, threshold: float) -> Verdict:
    """Decide the claim that a quantity with this 95% `interval` is above `threshold`."""
    _, low, high = interval
    if low > threshold:
        return Verdict.CONFIRMED
    if high <= threshold:
        return Verdict.REFUTED
    return Verdict.EQUAL if max(threshold - low, high - threshold) <= EQUIVALENCE_MARGIN else Verdict.UNDECIDED


def decide_claims(results: SweepResult, full: bool) -> list[Claim]:
    """Return the verdict on each claim.

    Args:
        results: The rerun's conditions.
        full: Whether they include many seeds for each agent and the untrained control.
    """
    conditions = {agent: agent if full else get_replication_name(agent) for agent in THESIS_AGENTS}
    tests = {agent: results.list_tests(condition) for agent, condition in conditions.items()}
    shares = {agent: results.share(condition) for agent, condition in conditions.items()}
    beats_base = {agent: decide_exceeds(share, 0.5) for agent, share in shares.items()}
    share_text = {agent: f"{agent} won {format_share(*share)} of the rallies" for agent, share in shares.items()}
    table_6_tests = [results.list_tests(name)[0] for name in results.evaluations if name.startswith("row")]
    table_6_losses = sum(test.right_wins for test in table_6_tests)
    pure_points_won = sum(test.left_points for test in tests["pure"])
    pure_points_lost = sum(test.right_points for test in tests["pure"])
    deferred_wins = _compute_win_rate(tests["deferred"], full)
    standard_wins = _compute_win_rate(tests["standard"], full)
    standard_large_wins = _compute_win_rate(tests["standard"], full, min_lead=11)
    claims = [
        Claim(
            "Hypothesis 1 fails: not every kind of SQL beats the original bot",
            _negate_verdict(_conjoin_verdicts(*beats_base.values())),
            share_text["pure"],
        ),
        Claim(
            "Hypothesis 2 holds: the contextual agents beat the original bot",
            _conjoin_verdicts(beats_base["deferred"], beats_base["standard"]),
            f"{share_text['deferred']}; {share_text['standard']}",
        ),
        Claim(
            "Hypothesis 3 fails: the pure agent does not beat it",
            _negate_verdict(beats_base["pure"]),
            share_text["pure"],
        ),
        Claim(
            "In table 6 every agent loses its test",
            _decide_fact(table_6_losses == len(table_6_tests)),
            f"{table_6_losses} of {len(table_6_tests)} lost",
        ),
        Claim(
            "Pure never wins a point",
            _decide_fact(pure_points_won == 0),
            f"its tests ended {pure_points_won}:{pure_points_lost} in points",
        ),
        Claim(
            "Deferred wins most games",
            decide_exceeds(deferred_wins, 0.5),
            f"it won {format_share(*deferred_wins)} of the games",
        ),
        Claim(
            "Standard wins every game, mostly by over ten points",
            _conjoin_verdicts(_decide_fact(standard_wins.mean == 1), decide_exceeds(standard_large_wins, 0.5)),
            f"it won {format_share(*standard_wins)} of the games, and {format_share(*standard_large_wins)} by over ten",
        ),
    ]
    if full:
        claims += [_decide_learning_claim(results, agent) for agent in ("deferred", "standard")]
    return claims


def _decide_learning_claim(results: SweepResult, agent: str) -> Claim:
    """Decide whether `agent` has an edge over the original bot, of which the untrained agent has less than half."""
    comparison = results.compare_conditions(agent, "untrained")
    edge = max(comparison.candidate.mean - 0.5, 0)
    verdict = _conjoin_verdicts(
        decide_exceeds(comparison.candidate, 0.5), decide_exceeds(comparison.difference, edge / 2)
    )
    evidence = "gain over untrained: {:+.1%} ({:+.1%} to {:+.1%}) of the rallies".format(*comparison.difference)
    return Claim(f"{agent.title()} owes most of its edge to learning (implied)", verdict, evidence)


def _compute_win_rate(tests: list[MatchResult], has_many_seeds: bool, min_lead: int = 1) -> Interval:
    """Return the fraction of games won by `min_lead` points or more. The unit is the seed, or with one, the game."""
    rates = [
        sum(game.winner == 0 and game.score[0] - game.score[1] >= min_lead for game in test.games) / len(test.games)
        for test in tests
    ]
    if len(set(rates)) > 1:
        return compute_mean_interval(rates)
    sample_size = len(rates) if has_many_seeds else len(tests[0].games)
    return Interval(rates[0], *compute_wilson_interval(rates[0], sample_size))


def _decide_fact(is_true: bool) -> Verdict:
    return Verdict.CONFIRMED if is_true else Verdict.REFUTED


def _conjoin_verdicts(*verdicts: Verdict) -> Verdict:
    """Return the verdict on the claim that all these claims hold."""
    precedence = (Verdict.REFUTED, Verdict.EQUAL, Verdict.UNDECIDED)
    return next((verdict for verdict in precedence if verdict in verdicts), Verdict.CONFIRMED)


def _negate_verdict(verdict: Verdict) -> Verdict:
    """Return the verdict on "does not beat" from that on "beats". An equal player does not beat."""
    return verdict if verdict is Verdict.UNDECIDED else _decide_fact(verdict is not Verdict.CONFIRMED)
