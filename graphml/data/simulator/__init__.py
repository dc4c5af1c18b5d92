"""A seeded simulation of a fictional payments company, for the demo and tests."""

from graphml.data.simulator.simulation import SMALL, Simulation, simulate

__all__ = ["SMALL", "Simulation", "simulate"]
