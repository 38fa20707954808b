"""The shapes that content takes inside attributes. They belong to providers and frameworks, and dialects share them."""
