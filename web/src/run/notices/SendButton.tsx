import { Send } from "lucide-react";
import { useState } from "react";

import { answerOf, api } from "../../api/client";
import { useAction } from "../../api/queries";
import { readJson } from "../../launcher/inputs";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Field } from "../../ui/Field";
import { ErrorNote } from "../../ui/states";
import { toast } from "../../ui/toast";
import type { Obstacle } from "../reads";

type Members = Record<string, unknown>;

/** Publishes the event, or sends the wake-up, that a step waits for. */
export function SendButton({ obstacle }: { obstacle: Obstacle }) {
  const [isOpen, setIsOpen] = useState(false);
  return (
    <>
      <Button isSmall icon={Send} onClick={() => setIsOpen(true)}>
        Send it by hand
      </Button>
      {isOpen && <SendDialog obstacle={obstacle} onClose={() => setIsOpen(false)} />}
    </>
  );
}

function SendDialog({ obstacle: { awaited, match, runId }, onClose }: { obstacle: Obstacle; onClose: () => void }) {
  const [event, setEvent] = useState(awaited[0] ?? "");
  const [text, setText] = useState(() => JSON.stringify(matching(match ?? {}), null, 2));
  const payload = readJson(text);
  const send = useAction(async (value: unknown) => {
    if (runId === null) {
      await api.POST("/api/v1/events", { body: { eventType: event, payload: value as Members } });
      toast(`Published ${event}.`);
      return;
    }
    const request = { params: { path: { run: runId } }, body: { event, payload: value } };
    const { delivered } = await answerOf(api.POST("/api/v1/runs/{run}/wake", request));
    toast(
      delivered ? `Sent ${event}.` : `The run already had ${event}, and the first stands.`,
      delivered ? "good" : "bad",
    );
  }, onClose);
  return (
    <Dialog
      title={runId === null ? `Publish ${event}` : "Wake the run"}
      onClose={onClose}
      onSubmit={() => "value" in payload && send.mutate(payload.value)}
      actions={
        <Button type="submit" variant="primary" isBusy={send.isPending}>
          {runId === null ? "Publish" : "Send"}
        </Button>
      }
    >
      {runId === null ? (
        <p>It goes to the whole workspace: it also starts the templates that it triggers, and wakes other runs.</p>
      ) : (
        <Field label="Wake-up">
          <select value={event} onChange={(change) => setEvent(change.target.value)}>
            {awaited.map((name) => (
              <option key={name} value={name}>
                {name}
              </option>
            ))}
          </select>
        </Field>
      )}
      <Field label="Payload" note="JSON" error={"error" in payload ? payload.error : null}>
        <textarea
          className="mono"
          spellCheck={false}
          value={text}
          onChange={(change) => setText(change.target.value)}
        />
      </Field>
      <ErrorNote error={send.error} />
    </Dialog>
  );
}

/** A payload that has, at each dotted path, the first of the values allowed there. */
function matching(match: Members): Members {
  const payload = Object.create(null) as Members;
  for (const [path, allowed] of Object.entries(match)) {
    const keys = path.split(".");
    let holder = payload;
    for (const key of keys.slice(0, -1)) {
      if (typeof holder[key] !== "object" || holder[key] === null) holder[key] = Object.create(null);
      holder = holder[key] as Members;
    }
    holder[keys.at(-1) ?? path] = Array.isArray(allowed) ? allowed[0] : allowed;
  }
  return payload;
}
