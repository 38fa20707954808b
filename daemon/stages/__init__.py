"""The four roles. Each knows the others only through the log."""
