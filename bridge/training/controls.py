"""Says whether learning helped, from the comparisons of the trained bot with its controls."""

from collections.abc import Mapping, Sequence

from bridge.evaluation.comparison import Comparison, Tests, compare_tests
from bridge.evaluation.match_result import MatchResult

UNTRAINED, BASE = "untrained", "base"  # the keys of EvaluationResult.controls


def is_confirmed(comparisons: Sequence[Comparison | None]) -> bool:
    """Return whether one comparison shows a significant gain, and none estimates a loss. None is a failed one."""
    has_no_loss = all(
        comparison and (comparison.is_better or comparison.difference.mean >= 0) for comparison in comparisons
    )
    return has_no_loss and any(comparison and comparison.is_better for comparison in comparisons)


def describe_learning_effect(
    tests: Sequence[MatchResult], controls: Mapping[str, Tests], base_name: str, no_gain_hint: str
) -> str:
    """Return one sentence on whether learning helped.

    Args:
        tests: The trained bot's test against each opponent.
        controls: The same tests of the untrained bot under UNTRAINED and, if there is one, of the base bot under BASE.
        base_name: The base bot's name.
        no_gain_hint: Appended unless the trained bot beats every control.
    """
    comparison = compare_tests(tests, controls[UNTRAINED])
    point_count = sum(test.rally_count for test in tests)
    opponent_names = " and ".join(test.names[1] for test in tests)
    amount = f"{point_count:,} {tests[0].share_unit}"
    shares = f"trained, it took {comparison.candidate.mean:.0%} of {amount} from {opponent_names}"
    shares += f"; untrained, {comparison.control.mean:.0%}"

    beats_base = True
    if BASE in controls:
        base_comparison = compare_tests(tests, controls[BASE])
        beats_base = base_comparison.is_better
        shares += f"; its base bot {base_name}, {base_comparison.control.mean:.0%}"

    if comparison.is_better:
        conclusion = "Learning helped" if beats_base else f"Learning helped, but not enough to beat {base_name}"
    else:
        conclusion = "Learning did harm" if comparison.is_worse else "Learning did not measurably help"
    sentence = f"{conclusion}: {shares} (gain over untrained {comparison}; game {tests[0].game_version})."
    return sentence if comparison.is_better and beats_base else f"{sentence} {no_gain_hint}".rstrip()
