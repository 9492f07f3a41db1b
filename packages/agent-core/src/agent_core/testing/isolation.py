"""What a test must not inherit from the developer's shell."""

import os

from ..settings import FOREIGN_VARIABLES, PREFIX, variables_of

# These say where files are on this machine, which may have no network.
_KEPT = ("encoder", "cache")


def project_variables() -> set[str]:
    """Name the variables now set that would choose a model, a store or any other setting."""
    foreign = {name for names in FOREIGN_VARIABLES.values() for name in names}
    kept = {name for setting in _KEPT for name in variables_of(setting)}
    return {name for name in os.environ.keys() - kept if name in foreign or name.startswith(PREFIX)}
