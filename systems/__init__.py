"""The esper processors, their order and the per-world runtime."""
