# Deep Q-learning, against a built-in bot.
learner: dqn
minutes: 1
opponent: axji-0-2
envs: 256
rollout: 32
frame_skip: 4
gamma: 0.98
learning_rate: 0.001
test_points: 100
