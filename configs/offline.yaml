# Offline conservative Q-learning, from the rewards in recorded play. Give --teacher or --recording.
learner: imitation
learn_from: rewards
opponent: gintonicV9
frames: 1e6
updates: 20000
test_points: 100
