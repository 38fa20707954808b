"""Each view answers a `Visit` with one structure, which the API sends as JSON and the page through a template."""
