"""Recipes, model files, training, scoring and the command line."""
