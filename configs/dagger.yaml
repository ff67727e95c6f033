# DAgger: as clone, but in later rounds the student plays and the teacher labels its states. Give --teacher.
learner: imitation
opponent: gintonicV9
rounds: 5
frames: 300000
test_points: 100
