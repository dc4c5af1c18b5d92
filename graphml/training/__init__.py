"""Training: the choice of examples, the fitting of trees and networks, and their blend and calibration."""
