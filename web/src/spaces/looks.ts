import { Archive, Circle, Eye, Hourglass, SquareTerminal } from "lucide-react";

import type { Schemas } from "../api/client";
import type { Look } from "../ui/LookBadge";

export const spaceLooks: Record<Schemas["Space"]["status"], Look> = {
  opening: { label: "Opening", tone: "busy", icon: Hourglass },
  open: { label: "Open", tone: "accent", icon: Circle },
  freed: { label: "Freed", tone: "plain", icon: Archive },
  closing: { label: "Closing", tone: "warn", icon: Hourglass },
};

export const modeLooks: Record<Schemas["Space"]["mode"], Look> = {
  chat: { label: "Chat: may edit", tone: "plain", icon: SquareTerminal },
  plan: { label: "Plan: read-only", tone: "plain", icon: Eye },
  review: { label: "Review: read-only", tone: "plain", icon: Eye },
};

export function repoName({ repoFullName, repoPath }: Schemas["Checkout"]): string {
  return repoFullName ?? repoPath.slice(repoPath.lastIndexOf("/") + 1);
}

export function headName({ branch, prNumber }: Schemas["Checkout"]): string {
  return branch ?? (prNumber === null ? "detached" : `#${prNumber}`);
}
