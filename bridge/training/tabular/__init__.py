"""Tabular Q-learning. It runs in Lua, inside the bot; Python stores the Q-table and writes it back into the script.

Parameter tuning (bridge.training.tuning) shares the modules checkpoint, merging, rendering, shared_config,
state_encoder, table and write_back.
"""
