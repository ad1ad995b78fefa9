"""All that passes through Temporal. Histories hold these, so a field is only ever added, and with a default."""

from dataclasses import dataclass, field

RUN = "stepwell.run"
NUDGE = "stepwell.nudge"
TURN = "stepwell.turn"
ATTEMPT = "stepwell.attempt"
PING = "stepwell.ping"
ERRAND = "stepwell.errand"


@dataclass
class TurnRequest:
    run_id: str
    pending: list[str] = field(default_factory=list)
    """The calls whose activity has not ended."""
    failed: list[str] = field(default_factory=list)
    """The calls whose activity has failed since the last turn."""
    gone_hosts: list[str] = field(default_factory=list)
    wants_offers: bool = True
    may_move: bool = True
    """Whether it may ask to be taken on another host."""


@dataclass
class Host:
    name: str
    task_queue: str
    """Every worker on the host answers here, however busy it is."""
    timeout_ms: int


@dataclass
class Offer:
    call_id: str
    task_queue: str
    host: Host | None = None


@dataclass
class Turn:
    offers: list[Offer] = field(default_factory=list)
    withdrawn: list[str] = field(default_factory=list)
    wake_in_ms: int | None = None
    is_let_go: bool = False
    has_ended: bool = False
    move_to: Host | None = None
    """Nothing was stored, since the turn has to look at files on that host."""
    heartbeat_timeout_ms: int = 30_000
    max_history_events: int = 4000
