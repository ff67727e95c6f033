"""Refuses the options of a command that would have no effect."""

from bridge.core.errors import InputError


def reject_ineffective_options(condition: str, **options: object) -> None:
    """Raise InputError if any of `options` was given, which means that it is not None.

    Args:
        condition: Completes the error message "OPTION has no effect ...", such as "on a recording".
        **options: The values of the options that have no effect under this condition, by name.
    """
    for name, value in options.items():
        if value is not None:
            raise InputError(f"{name}={value} has no effect {condition}")


def reject_jobs_with_cluster(jobs: int | None, cluster: str | None) -> None:
    """Raise InputError if both are given, since a cluster's workers determine how many tasks run at once."""
    if cluster:
        reject_ineffective_options(f"with cluster={cluster}, whose workers set the parallelism", jobs=jobs)
