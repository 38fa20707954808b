"""Puts the questions of a data set to models, to see which tools they would call."""
