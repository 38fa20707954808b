class InputError(Exception):
    """A file or a request that can't be read. The message names the place and the cause."""
