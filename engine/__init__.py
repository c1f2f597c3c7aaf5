"""Immutable data, pools and kernels. Knows neither esper nor files."""
