import type { Schemas } from "../api/client";
import { isOpenEnded } from "./subject";

export type TabId = "items" | "steps" | "transcript" | "log" | "output" | "input" | "attempts" | "state";

type Step = Schemas["StepOverview"];

function asksAgents(step: Step): boolean {
  return step.hasTranscript || step.bodyKey === "conversation.promptAgent" || step.bodyKey === "team.dispatch";
}

export function tabsOf(step: Step): { id: TabId; label: string; count?: number }[] {
  const isSingle = step.repeats === null;
  const tabs = [
    !isSingle && { id: "items" as const, label: step.repeats === "rounds" ? "Rounds" : "Items", count: step.itemCount },
    step.hasSteps && { id: "steps" as const, label: "Steps" },
    isSingle && asksAgents(step) && { id: "transcript" as const, label: "Transcript" },
    isSingle && (!step.hasSteps || step.logSize > 0) && { id: "log" as const, label: "Log" },
    { id: "output" as const, label: "Output" },
    { id: "input" as const, label: "Input" },
    isSingle && { id: "attempts" as const, label: "Attempts", count: step.attempts > 1 ? step.attempts : undefined },
    { id: "state" as const, label: "State" },
  ];
  return tabs.filter((tab) => tab !== false);
}

export function mostUsefulTab(step: Step): TabId {
  if (step.repeats !== null) return "items";
  if (step.hasSteps) return "steps";
  if (step.status === "skipped") return "input";
  if (asksAgents(step)) return "transcript";
  if (step.status === "completed") return "output";
  const willLog = step.bodyKey === "pipeline.bashScript" && isOpenEnded(step.status);
  return step.logSize > 0 || willLog ? "log" : "input";
}
