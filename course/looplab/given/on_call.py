"""For chapter 6: the on-call job, to find out why a make-believe service is unwell."""

from anthropic import beta_tool

__all__ = ["SYSTEM", "TOOLS", "read_log", "restart"]

SYSTEM = "You are on call. Find out what is wrong, put it right if you can, and say what you did."


@beta_tool
def read_log(service: str) -> str:
    """Read a service's log."""
    return f"{service}: started\n{service}: waiting for the database"


@beta_tool
def restart(service: str) -> str:
    """Restart a service. This drops everyone who is using it."""
    return f"Restarted {service}."


TOOLS = (read_log, restart)
