"""Game-tree search on the simulator's physics."""
