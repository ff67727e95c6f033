"""Making bots: the learners and their run folders."""
