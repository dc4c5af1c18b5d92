"""Trained models: training, evaluation, promotion, shadow scoring and the schedule."""
