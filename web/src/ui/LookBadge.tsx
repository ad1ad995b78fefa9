import type { LucideIcon } from "lucide-react";

import { Badge, type Tone } from "./Badge";

/** How one status of a plan, a ticket or the like is shown. */
export interface Look {
  label: string;
  tone: Tone;
  icon: LucideIcon;
}

export function LookBadge({ look: { label, tone, icon } }: { look: Look }) {
  return (
    <Badge tone={tone} icon={icon}>
      {label}
    </Badge>
  );
}
