import { Ban, Circle, CircleCheck, CircleDashed, CirclePlay, CircleX, Eye, OctagonMinus } from "lucide-react";

import type { Schemas } from "../api/client";
import type { Look } from "../ui/LookBadge";

export type Status = Schemas["TicketStatus"];
export type Unended = NonNullable<Schemas["NewTicket"]["status"]>;

export const ticketLooks: Record<Status, Look> = {
  backlog: { label: "Backlog", tone: "plain", icon: CircleDashed },
  open: { label: "Open", tone: "accent", icon: Circle },
  inProgress: { label: "In progress", tone: "busy", icon: CirclePlay },
  inReview: { label: "In review", tone: "busy", icon: Eye },
  blocked: { label: "Blocked", tone: "warn", icon: OctagonMinus },
  done: { label: "Done", tone: "good", icon: CircleCheck },
  failed: { label: "Failed", tone: "bad", icon: CircleX },
  cancelled: { label: "Cancelled", tone: "plain", icon: Ban },
};

export const UNENDED: Unended[] = ["backlog", "open", "inProgress", "inReview", "blocked"];

export function isStatus(text: string): text is Status {
  return Object.hasOwn(ticketLooks, text);
}

export function isUnended(status: string): status is Unended {
  return UNENDED.some((each) => each === status);
}
