"""Simulated teams, planted faults, real processes and mock servers, which the tests and the benchmarks share."""
