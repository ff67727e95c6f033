"""The kinds of player, and the one function that turns a name into one."""
