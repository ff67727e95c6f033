# Q-learning that is linear in 512 fixed features, against a built-in bot.
learner: linear
minutes: 1
opponent: axji-0-2
envs: 256
rollout: 4
frame_skip: 4
gamma: 0.97
learning_rate: 0.001
test_points: 100
