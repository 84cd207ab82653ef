"""Decides what is worth splitting, and what draws the ear."""
