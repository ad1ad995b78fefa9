import { useQuery } from "@tanstack/react-query";
import { Info, TriangleAlert } from "lucide-react";

import { answerOf, api } from "../api/client";
import { POLL_MS } from "../api/queries";
import { triggerLook } from "../runs/RunsTable";
import { Button } from "../ui/Button";
import { Callout } from "../ui/Callout";
import { ErrorNote } from "../ui/states";
import { Time } from "../ui/time";
import { useTemplateSwitch, useTriggerSwitch, type Listed } from "./data";
import styles from "./TemplatesScreen.module.css";

/**
 * The triggers that are on while their template is off. A manual one loses nothing, since the person is refused.
 *
 * Some built-ins are seeded just so, with their event triggers on. That is told quietly until an event has been lost,
 * or someone switches on a schedule or a webhook.
 */
function useIdleTriggers({ id, isEnabled, isBuiltIn, triggers }: Listed) {
  const idle = isEnabled ? [] : triggers.filter((each) => each.enabled && each.eventType !== "manual");
  const { data, isError } = useQuery({
    queryKey: ["firings", id, "last lost"],
    queryFn: ({ signal }) => {
      const query = { template: id, outcome: "template disabled", limit: 1 } as const;
      return answerOf(api.GET("/api/v1/firings", { params: { query }, signal }));
    },
    enabled: idle.length > 0,
    refetchInterval: 3 * POLL_MS,
  });
  const lost = data?.items[0];
  const isAsSeeded = isBuiltIn && idle.every((each) => !["schedule", "webhook"].includes(each.eventType));
  const names = new Intl.ListFormat("en-GB").format(idle.map((each) => triggerLook(each.eventType).label));
  const subject = idle.length === 1 ? `its ${names} trigger is` : `its ${names} triggers are`;
  return { idle, lost, subject, isWarning: idle.length > 0 && (!isAsSeeded || lost !== undefined || isError) };
}

/** One line, for a row of the list. */
export function IdleNote({ template }: { template: Listed }) {
  const { idle, subject, isWarning } = useIdleTriggers(template);
  if (idle.length === 0) return null;
  const warning = `It is off, but ${subject} on and ${idle.length === 1 ? "starts" : "start"} nothing.`;
  return (
    <p className={styles.note} data-tone={isWarning ? "warn" : "plain"}>
      {isWarning ? <TriangleAlert aria-hidden /> : <Info aria-hidden />}
      {isWarning ? warning : "Its events start nothing while it is off."}
    </p>
  );
}

export function OffCallout({ template }: { template: Listed }) {
  const { idle, lost, subject, isWarning } = useIdleTriggers(template);
  const [switchTemplate, switchTriggers] = [useTemplateSwitch(template.id), useTriggerSwitch()];
  if (template.isEnabled) return null;
  const actions = (
    <>
      <Button isBusy={switchTemplate.isPending} onClick={() => switchTemplate.mutate(true)}>
        Switch the template on
      </Button>
      {isWarning && (
        <Button
          isBusy={switchTriggers.isPending}
          onClick={() => switchTriggers.mutate({ triggers: idle, enabled: false })}
        >
          Switch {idle.length === 1 ? "the trigger" : "those triggers"} off
        </Button>
      )}
    </>
  );
  return (
    <>
      {isWarning ? (
        <Callout tone="warn" role="status" title={`This template is off, but ${subject} on`} actions={actions}>
          Each firing is logged and starts nothing.
          {lost && (
            <>
              {" "}
              Last missed: <Time at={lost.firedAt} />.
            </>
          )}
        </Callout>
      ) : (
        <Callout title="This template is off" actions={actions}>
          Nothing can start it.{idle.length > 0 && ` Once it is on, it also starts by itself, since ${subject} on.`}
        </Callout>
      )}
      <ErrorNote error={switchTemplate.error ?? switchTriggers.error} />
    </>
  );
}
