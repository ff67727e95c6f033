"""The `sim` engine: an in-process simulator that equals the real game bit for bit. Start reading at frame.py."""
