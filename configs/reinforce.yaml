# REINFORCE, the policy gradient without a critic, against a built-in bot.
learner: reinforce
minutes: 1
opponent: axji-0-2
envs: 256
rollout: 96
frame_skip: 4
gamma: 0.97
learning_rate: 0.005
temperature: 0.5
test_points: 100
