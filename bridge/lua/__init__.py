"""Lua as text: loading, checking, rewriting and generating bots, and decoding their output."""
