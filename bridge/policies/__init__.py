"""Policies: observations and actions, the policy spec, MLP inference, model adapters and Lua export."""
