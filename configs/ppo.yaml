# Proximal policy optimization, by self-play alone. `--opponent` replaces the self-play, and `--strength` the strengths.
learner: ppo
minutes: 5
self_play: 1
opponent: []
strengths: [0, 0, 6, 13]
envs: 2048
rollout: 32
minibatch: 2048
gamma: 0.99
learning_rate: 0.0015
temperature: 0.5
test_points: 100
