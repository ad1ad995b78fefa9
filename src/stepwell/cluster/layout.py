"""How one workspace is named in Temporal, which several may share."""

from dataclasses import dataclass

from stepwell.cluster.messages import Host


@dataclass(frozen=True)
class Limits:
    heartbeat_timeout_ms: int = 30_000
    host_timeout_ms: int = 300_000
    max_history_events: int = 4000


@dataclass(frozen=True)
class Layout:
    workspace_id: str
    limits: Limits = Limits()

    @property
    def runs_queue(self) -> str:
        return f"stepwell/{self.workspace_id}/runs"

    def steps_queue(self, queue: str, host: str | None) -> str:
        return f"stepwell/{self.workspace_id}/steps/{queue}" + ("" if host is None else f"@{host}")

    def host(self, name: str, *, is_needed: bool = True) -> Host:
        """One that is only preferred is waited for no longer than a silent worker is."""
        limits = self.limits
        timeout = limits.host_timeout_ms if is_needed else min(limits.host_timeout_ms, limits.heartbeat_timeout_ms)
        return Host(name, f"{self.runs_queue}@{name}", timeout)

    def workflow_id(self, run_id: str) -> str:
        return f"stepwell/{self.workspace_id}/{run_id}"
