"""The files of the champion that the package contains."""

from pathlib import Path

CHAMPION_FILE = Path(__file__).with_name("champion.lua")
CHAMPION_CRITIC_FILE = CHAMPION_FILE.with_name("champion_value.npz")
