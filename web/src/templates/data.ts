import { useQuery } from "@tanstack/react-query";

import { answerOf, api, everyPage, type Schemas } from "../api/client";
import { POLL_MS, useAction } from "../api/queries";
import { toast } from "../ui/toast";

export type Trigger = Schemas["Trigger"];

export function useTemplates() {
  return useQuery({
    queryKey: ["templates", "with triggers"],
    queryFn: async ({ signal }) => {
      const [templates, triggers] = await Promise.all([
        everyPage((cursor) => api.GET("/api/v1/templates", { params: { query: { cursor, limit: 1000 } }, signal })),
        readTriggers(undefined, signal),
      ]);
      const triggersOf = new Map(templates.map((template) => [template.id, [] as Trigger[]]));
      for (const trigger of triggers) triggersOf.get(trigger.templateId)?.push(trigger);
      return templates.map((template) => ({ ...template, triggers: triggersOf.get(template.id) ?? [] }));
    },
    refetchInterval: POLL_MS,
  });
}

export type Listed = Schemas["TemplateSummary"] & { triggers: Trigger[] };

export function useTemplate(template: string) {
  return useQuery({
    queryKey: ["template", template, "with triggers"],
    queryFn: async ({ signal }) => {
      const found = await answerOf(api.GET("/api/v1/templates/{template}", { params: { path: { template } }, signal }));
      return { ...found, triggers: await readTriggers(template, signal) };
    },
    refetchInterval: POLL_MS,
  });
}

async function readTriggers(template: string | undefined, signal: AbortSignal): Promise<Trigger[]> {
  const found = await everyPage((cursor) =>
    api.GET("/api/v1/triggers", { params: { query: { template, cursor, limit: 1000 } }, signal }),
  );
  // Domain events come last, and keep their order.
  const rank = ({ eventType }: Trigger) => ["webhook", "schedule", "manual"].indexOf(eventType);
  return found.sort((a, b) => rank(b) - rank(a));
}

/** A switch has no room beside it for an error. */
export const toastingErrors = { onError: (error: Error) => toast(error.message, "bad") };

export function useTemplateSwitch(template: string) {
  return useAction((isEnabled: boolean) =>
    api.PATCH("/api/v1/templates/{template}", { params: { path: { template } }, body: { isEnabled } }),
  );
}

export function useTriggerSwitch() {
  return useAction(({ triggers, enabled }: { triggers: Trigger[]; enabled: boolean }) =>
    Promise.all(
      triggers.map(({ templateId: template, eventType }) =>
        api.PATCH("/api/v1/templates/{template}/triggers/{eventType}", {
          params: { path: { template, eventType } },
          body: { enabled },
        }),
      ),
    ),
  );
}
