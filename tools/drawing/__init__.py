"""What the moderngl renderer and the hosts share. Nothing here imports an engine."""
