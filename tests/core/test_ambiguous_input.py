"""Config values that could be misread are refused."""

import pytest
from typer import BadParameter

from bridge.cli.parsing import parse_count
from bridge.core.config import parse_assignments, validate_config
from bridge.core.errors import InputError
from bridge.evaluation.match_config import MatchConfig


@pytest.mark.parametrize("value", ["!!int x", "!!float x", "!!timestamp x", "!!bool x", "!!map x", "!!str [x]"])
def test_yaml_tag_is_refused(value):
    with pytest.raises(InputError, match=r"the tag .* is not supported"):
        parse_assignments([f"points={value}"])


def test_point_that_may_separate_thousands_is_refused_in_an_integer():
    with pytest.raises(InputError, match=r"1\.000 is ambiguous; write 1000 or 1"):
        validate_config(MatchConfig, {"games": "1.000"})
    with pytest.raises(BadParameter, match="ambiguous"):
        parse_count("10.000")
    assert validate_config(MatchConfig, {"games": "2.0", "points": "1.000e3"}).points == 1000
