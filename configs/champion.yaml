# The shipped champion: PPO in a league. The game's `old/` bots are held out of the training, for the evaluation.
learner: league
seed: 1
minutes: 80
hidden: [128, 128, 128]
tracks_ball: true
temperature: 0.3

opponent: [reduced, com_11, gintonicV9, Union, hyp014, axji-0-2]
strengths: [0, 0, 13]
envs: 1024
rollout: 128
random_starts: 0.2
max_frames: 900

epochs: 1
minibatch: 1024
learning_rate: 0.0015
entropy: 0.01
least_entropy: 0.9
test_opponent: reduced
