"""Gymnasium and PettingZoo environments on the simulator."""
