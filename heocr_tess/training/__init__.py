"""Labelled lines in, a selected .traineddata out, by either engine."""
