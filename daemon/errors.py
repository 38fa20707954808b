class UserError(Exception):
    """Something that the user can mend. The command line prints it as one message and exits with 2."""
