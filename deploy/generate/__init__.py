"""The one source of the alert rules, dashboards and runbooks. `python -m deploy.generate` writes them."""
