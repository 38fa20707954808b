"""The durable queue between stages."""
