"""Lua bots that the tests of the real game share."""

from tests.helpers import create_bot, create_chaser

# Serves the ball into its own side, and so loses each of its serves.
FAILING_SERVER = create_bot("""function OnServe() moveto(215) if math.abs(posx() - 215) < 5 then jump() end end
function OnOpponentServe() end
function OnGame() moveto(0) end""")


def create_probe_bot(code):
    """Return a bot that runs `code` once, in the first frame of a rally. The code can call `output`."""
    return create_chaser(f"if not _has_run then _has_run = true local output = debug or print {code} end")
