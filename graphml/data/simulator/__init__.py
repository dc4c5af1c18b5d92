"""A seeded simulation of a fictional payments company, for the demo and tests."""

from graphml.data.simulator.customers import CustomerData, simulate_customers
from graphml.data.simulator.simulation import SMALL, Simulation, simulate

__all__ = ["SMALL", "CustomerData", "Simulation", "simulate", "simulate_customers"]
