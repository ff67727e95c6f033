"""The `game` engine: the unmodified Blobby Volley 2 on a private display."""
