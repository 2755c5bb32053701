"""Scores, agreement, prevalence and transitions: arrays in, numbers out."""
