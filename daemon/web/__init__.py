"""What `--web` serves: the probes, `/metrics`, the page and the API."""
