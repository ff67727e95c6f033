# Behaviour cloning: a network is fitted to the actions of a teacher. Give --teacher or --recording.
learner: imitation
opponent: gintonicV9
frames: 1e6
updates: 30000
test_points: 100
