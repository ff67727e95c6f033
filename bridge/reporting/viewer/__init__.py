"""The replay viewer: a self-contained HTML page. Python computes every frame, and the JavaScript only draws them."""
