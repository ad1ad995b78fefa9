import { useQuery } from "@tanstack/react-query";
import { Eye } from "lucide-react";
import { useState } from "react";

import { answerOf, api, type Schemas } from "../api/client";
import { triggerLook } from "../runs/RunsTable";
import { Button } from "../ui/Button";
import { Card } from "../ui/Card";
import { Switch } from "../ui/Field";
import { ErrorNote } from "../ui/states";
import { Time } from "../ui/time";
import { toastingErrors, useTriggerSwitch, type Listed, type Trigger } from "./data";
import styles from "./Triggers.module.css";
import { WebhookDialog } from "./WebhookDialog";

const SLOTS_SHOWN = 3;

export function Triggers({ template }: { template: Listed & Schemas["Template"] }) {
  const change = useTriggerSwitch();
  const [isUrlShown, setIsUrlShown] = useState(false);
  const webhook = template.triggers.find((each) => each.eventType === "webhook");
  return (
    <Card title="Triggers" isFlush>
      {template.triggers.length === 0 && (
        <p className={styles.none}>It has none, so only another template can start it.</p>
      )}
      <ul className={styles.triggers}>
        {template.triggers.map((trigger) => {
          const { label, icon: Icon } = triggerLook(trigger.eventType);
          return (
            <li key={trigger.eventType}>
              <div className={styles.head}>
                <Icon aria-hidden />
                <h3>{label}</h3>
                <Switch
                  label={`${label} trigger`}
                  isOn={trigger.enabled}
                  onChange={(enabled) => change.mutate({ triggers: [trigger], enabled }, toastingErrors)}
                />
              </div>
              {trigger.eventType === "manual" ? (
                <p className="soft">
                  {trigger.enabled ? "A person may launch it while it is on." : "Nobody can launch it by hand."}
                </p>
              ) : (
                <Terms trigger={trigger} />
              )}
              {trigger === webhook && (
                <Button isSmall icon={Eye} onClick={() => setIsUrlShown(true)}>
                  Show the URL
                </Button>
              )}
            </li>
          );
        })}
      </ul>
      {isUrlShown && webhook && (
        <WebhookDialog trigger={webhook} template={template} onClose={() => setIsUrlShown(false)} />
      )}
    </Card>
  );
}

function Terms({ trigger }: { trigger: Trigger }) {
  const { schedule, timezone = "UTC", nextFireAt, missed, match, inputs } = trigger;
  return (
    <dl className={styles.terms}>
      {schedule && (
        <>
          <dt>When</dt>
          <dd>
            <code>{schedule}</code> <span className="soft">in {timezone}</span>
          </dd>
          <dt>Next</dt>
          <dd>
            {nextFireAt ? (
              <Slots schedule={schedule} timezone={timezone ?? "UTC"} first={nextFireAt} />
            ) : trigger.enabled ? (
              "Never again"
            ) : (
              "Not while it is off"
            )}
          </dd>
          <dt>If late</dt>
          <dd>{missed === "skip" ? "Missed times are skipped" : "Missed times become one run"}</dd>
        </>
      )}
      {Object.keys(match).length > 0 && <dt>Only if</dt>}
      {Object.entries(match).map(([path, allowed]) => (
        <dd key={path}>
          <code>{path}</code> <span className="soft">is</span> {[allowed].flat().map(spelled).join(" or ")}
        </dd>
      ))}
      {Object.keys(inputs).length > 0 && <dt>Gives</dt>}
      {Object.entries(inputs).map(([key, value]) => (
        <dd key={key}>
          <code>
            {key}: {spelled(value)}
          </code>
        </dd>
      ))}
    </dl>
  );
}

function spelled(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** The preview goes on from the stored slot, since an interval counts from when it was switched on. */
function Slots({ schedule, timezone, first }: { schedule: string; timezone: string; first: string }) {
  const query = { schedule, timezone, from: first, count: SLOTS_SHOWN - 1 };
  const later = useQuery({
    queryKey: ["schedule-preview", query],
    queryFn: ({ signal }) => answerOf(api.GET("/api/v1/schedule-preview", { params: { query }, signal })),
    staleTime: "static",
  });
  const isNear = Date.parse(first) - later.dataUpdatedAt < 6 * 86_400_000;
  return (
    <>
      <ol aria-label="Next fire times" className={styles.slots}>
        {[first, ...(later.data?.items ?? [])].map((slot) => (
          <li key={slot}>
            {inZone(slot, timezone)}{" "}
            {slot === first && isNear && (
              <span className="soft">
                <Time at={slot} />
              </span>
            )}
          </li>
        ))}
      </ol>
      <ErrorNote error={later.error} />
    </>
  );
}

function inZone(time: string, timeZone: string): string {
  const date = new Date(time);
  try {
    const timeStyle = date.getSeconds() === 0 ? "short" : "medium";
    return date.toLocaleString(undefined, { timeZone, dateStyle: "medium", timeStyle, hourCycle: "h23" });
  } catch {
    // The browser's list of zones may be older than the server's.
    return time;
  }
}
