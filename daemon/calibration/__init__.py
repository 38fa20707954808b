"""Compares judges with labels."""
