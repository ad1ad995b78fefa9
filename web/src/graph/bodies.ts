import {
  Bell,
  Bot,
  Braces,
  Brush,
  ClipboardList,
  Clock,
  Code,
  Flag,
  FolderGit2,
  GitPullRequest,
  Layers,
  List,
  Merge,
  MessageSquare,
  Mic,
  Newspaper,
  Puzzle,
  Repeat,
  ShieldCheck,
  Split,
  SquareDashed,
  Tag,
  Terminal,
  Ticket,
  UserCheck,
  Users,
  Workflow,
  Zap,
  type LucideIcon,
} from "lucide-react";

import type { Schemas } from "../api/client";
import { counted } from "../ui/format";
import type { Step } from "./drawing";

/** By a body's key, or else by the part before its dot. */
const icons = new Map<string, LucideIcon>(
  Object.entries({
    "pipeline.bashScript": Terminal,
    "pipeline.condition": Split,
    "pipeline.set": Braces,
    "pipeline.trigger": Zap,
    "flow.callPipeline": Workflow,
    "flow.group": Layers,
    "flow.wait": Clock,
    "messaging.createSpace": FolderGit2,
    "messaging.notify": Bell,
    "orchestration.awaitApproval": UserCheck,
    audit: ShieldCheck,
    code: Code,
    conversation: Bot,
    digest: Newspaper,
    forge: GitPullRequest,
    human: UserCheck,
    meeting: Mic,
    messaging: MessageSquare,
    orchestration: ClipboardList,
    prReview: GitPullRequest,
    release: Tag,
    repos: FolderGit2,
    skills: ShieldCheck,
    team: Users,
    ticket: Ticket,
  }),
);

export interface BodyLook {
  icon: LucideIcon;
  /** Agents and people stand out, since they are what costs money and time. */
  family: "agent" | "person" | "other";
  /** What it does, in a few words. */
  about: string;
}

export function lookOf(step: Step): BodyLook {
  const icon = iconOf(step);
  const family = icon === Bot || icon === Users ? "agent" : icon === UserCheck ? "person" : "other";
  return { icon, family, about: aboutOf(step) };
}

function iconOf({ bodyKey, kind, isFinally, group, repeat }: Step): LucideIcon {
  if (isFinally) return Brush;
  return group && repeat ? Repeat : iconOfBody(bodyKey, kind);
}

export function iconOfEntry({ bodyKey, keys }: Schemas["PaletteEntry"]): LucideIcon {
  if ("repeat" in keys) return Repeat;
  if ("forEach" in keys) return List;
  return keys.kind === "router" ? Split : iconOfBody(bodyKey, keys.kind);
}

function iconOfBody(bodyKey: string | null, kind: unknown): LucideIcon {
  if (bodyKey === null) return kind === "join" ? Merge : kind === "terminal" ? Flag : SquareDashed;
  return icons.get(bodyKey) ?? icons.get(bodyKey.split(".")[0] ?? "") ?? Puzzle;
}

function aboutOf({ bodyKey, kind, isFinally, group, summary, calledTemplateId }: Step): string {
  if (isFinally) return "However the run ends";
  if (group)
    return `${counted(group.steps.length, "step")}: ${group.steps
      .slice(0, 8)
      .map(({ id }) => id)
      .join(", ")}`;
  if (calledTemplateId !== null) return `Runs ${calledTemplateId}`;
  if (kind === "trigger") return summary === null ? "Start" : `Starts on ${summary}`;
  return summary ?? bodyKey ?? (kind === "join" ? "Joins branches" : kind === "terminal" ? "End" : "No body yet");
}
