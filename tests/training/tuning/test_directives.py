"""The numbers that tuning leaves alone, and the comments that pin a number or give its range."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridge.core.errors import InputError
from bridge.lua.parameters import TunableBot
from tests.helpers import create_bot


def list_tuned_parameters(body, constants=""):
    bot = TunableBot(create_bot(f"{constants}\nfunction OnGame()\n{body}\nend"))
    return [parameter for number, parameter in enumerate(bot.parameters, 1) if number not in bot.frozen_numbers]


def test_dimensions_of_the_game_and_touch_counts_are_not_tuned():
    parameters = list_tuned_parameters("if ballx() < NET and touches() < 3 then moveto(120) end", "NET = 400")
    assert [parameter.original for parameter in parameters] == [120]


@pytest.mark.parametrize("comment", ["-- tune: off", "--TUNE:Off", "-- the middle; tune: off\r", "--[[ tune: off ]]"])
def test_comment_pins_the_numbers_of_its_line(comment):
    parameters = list_tuned_parameters(f"moveto(120) {comment}\nmoveto(130)")
    assert [parameter.original for parameter in parameters] == [130]


def test_directive_in_a_string_is_text():
    assert len(list_tuned_parameters('moveto(120) x = "-- tune: off"')) == 1


@given(st.integers(-500, 500), st.integers(1, 300), st.integers(0, 300))
def test_all_values_are_in_the_range_of_the_comment(original, below, above):
    low, high = original - below, original + above
    (parameter,) = list_tuned_parameters(f"if ballx() > {original} then return end -- tune: {low} to {high}")
    values = sorted(-value if original < 0 else value for value in parameter.values)
    assert (values[0], values[-1]) == (low, high)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("moveto(120) -- tune: of", ":3: expected `tune: off` or `tune: LOW to HIGH`"),
        ("moveto(120) -- tune: 200 to 100", ":3: expected"),
        ("moveto(120) -- tune: 10 to 40", ":3: this line has no tunable number from 10 to 40"),
        ("-- tune: off\nmoveto(120)", ":3: `tune: off` must follow the code"),
    ],
)
def test_directive_without_an_effect_is_refused(body, message):
    with pytest.raises(InputError, match=message):
        list_tuned_parameters(body)
