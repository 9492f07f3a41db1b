"""Rules that no specialist can switch off."""

from .fields import Group


class PolicySettings(Group):
    pass
