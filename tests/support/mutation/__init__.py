"""Seeded damage to everything that Gambol reads. tests/reliability/mutate.py runs it."""
