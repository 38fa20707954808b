"""The wiring: command line, configuration, the log, the stages, the store, metrics and the page."""
