import {
  Archive,
  Ban,
  CircleAlert,
  CircleCheck,
  CircleDashed,
  CirclePause,
  CirclePlay,
  CircleX,
  History,
  Hourglass,
  Laptop,
  MessageSquare,
  ThumbsUp,
} from "lucide-react";

import type { Schemas } from "../api/client";
import type { Look } from "../ui/LookBadge";

export const planLooks: Record<Schemas["PlanStatus"], Look> = {
  invalid: { label: "Invalid", tone: "bad", icon: CircleAlert },
  proposed: { label: "Proposed", tone: "warn", icon: Hourglass },
  started: { label: "Started", tone: "busy", icon: CirclePlay },
  stopped: { label: "Stopped", tone: "bad", icon: CirclePause },
  done: { label: "Done", tone: "good", icon: CircleCheck },
  rejected: { label: "Rejected", tone: "plain", icon: Ban },
  replaced: { label: "Replaced", tone: "plain", icon: History },
};

export const taskLooks: Record<Schemas["TaskStatus"], Look> = {
  unapproved: { label: "Unapproved", tone: "warn", icon: CircleDashed },
  approved: { label: "Approved", tone: "accent", icon: ThumbsUp },
  running: { label: "Running", tone: "busy", icon: CirclePlay },
  stopped: planLooks.stopped,
  done: planLooks.done,
  declined: { label: "Declined", tone: "plain", icon: Ban },
};

export const verdictLooks: Record<Schemas["Review"]["verdict"], Look> = {
  approve: { label: "Approve", tone: "good", icon: ThumbsUp },
  comment: { label: "Comment", tone: "plain", icon: MessageSquare },
  "request changes": { label: "Request changes", tone: "bad", icon: CircleX },
};

export function reviewLook({ url, dismissedAt, repo }: Schemas["Review"]): Look {
  if (url !== null) return { label: "Published", tone: "good", icon: CircleCheck };
  if (dismissedAt !== null) return { label: "Dismissed", tone: "plain", icon: Archive };
  if (repo === null) return { label: "Local branch", tone: "plain", icon: Laptop };
  return { label: "Unpublished", tone: "warn", icon: Hourglass };
}
