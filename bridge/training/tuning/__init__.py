"""Parameter tuning: each number in a base bot is a bandit, whose value is held for a rally and rated by the point."""
