"""The game's own replay files, NAME.bvr."""
