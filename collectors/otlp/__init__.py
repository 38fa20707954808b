"""OTLP: the receivers, and the way from bytes to spans and log records."""
