"""Where the server listens, and who may call it."""

from .fields import Group


class ServingSettings(Group):
    pass
