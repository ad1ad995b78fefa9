import { Bot, CircleCheck, CircleX, Info, Send, ShieldX } from "lucide-react";
import { memo } from "react";

import { Badge, StatusIcon } from "../../ui/Badge";
import { CopyButton } from "../../ui/CopyButton";
import { counted } from "../../ui/format";
import { Markdown } from "../../ui/Markdown";
import { LongText } from "../../values/LongText";
import { glimpseOf, isContainer } from "../../values/shapes";
import { Value } from "../../values/Value";
import { Disclosure } from "../Disclosure";
import styles from "./Transcript.module.css";
import { parsed, type Entry, type Turn } from "./turns";

const outcomes = {
  result: { label: "Done", tone: "good", icon: CircleCheck },
  error: { label: "Error", tone: "bad", icon: CircleX },
  refused: { label: "Refused", tone: "warn", icon: ShieldX },
} as const;

/** Who speaks is told by the frame, which no text can draw. */
export const TurnView = memo(function TurnView({ entry, outcome, isUnderWay }: Turn & { isUnderWay: boolean }) {
  switch (entry.kind) {
    case "prompt":
    case "message":
      return <Said entry={entry} />;
    case "note":
      return (
        <p className={`soft small ${styles.note}`}>
          <Info aria-hidden />
          <span className="wrapped">{named(entry, entry.text)}</span>
        </p>
      );
    case "call":
      return <Call call={entry} outcome={outcome} isUnderWay={isUnderWay} />;
    default:
      return <Call outcome={entry} isUnderWay={false} />;
  }
});

function named({ thread }: Entry, text: string): string {
  return thread ? `${thread}: ${text}` : text;
}

function Said({ entry }: { entry: Entry }) {
  const isPrompt = entry.kind === "prompt";
  const agent = entry.thread ?? entry.agentId ?? "the agent";
  const title = isPrompt ? `Prompt to ${agent}` : `Agent ${agent}`;
  const value = isPrompt ? null : parsed(entry);
  return (
    <article aria-label={title} className={styles.said} data-kind={entry.kind}>
      <div className={styles.speaker}>
        {isPrompt ? <Send aria-hidden /> : <Bot aria-hidden />}
        <span className="clipped">{title}</span>
        <CopyButton what={isPrompt ? "the prompt" : "the message"} text={entry.text} />
      </div>
      {isContainer(value) ? (
        <Value label="Answer" value={value} />
      ) : (
        <div className={styles.text} tabIndex={isPrompt ? 0 : undefined}>
          <LongText text={entry.text}>
            {isPrompt ? (part) => <p className="wrapped">{part}</p> : (part) => <Markdown text={part} />}
          </LongText>
        </div>
      )}
      <LeftOut entry={entry} />
    </article>
  );
}

function Call({ call, outcome, isUnderWay }: { call?: Entry; outcome?: Entry; isUnderWay: boolean }) {
  const given = call && parsed(call);
  const kind = outcome?.kind;
  const look = kind === "result" || kind === "error" || kind === "refused" ? outcomes[kind] : undefined;
  const badge = look ? (
    <Badge tone={look.tone} icon={look.icon}>
      {look.label}
    </Badge>
  ) : isUnderWay ? (
    <StatusIcon status="running" />
  ) : (
    <Badge>No result</Badge>
  );
  return (
    <Disclosure title={call ? named(call, call.tool ?? "tool") : "tool"} note={call && glimpseOf(given)} badge={badge}>
      {call && <Value label="Arguments" value={given} />}
      <LeftOut entry={call} />
      {outcome && <Value label="Result" value={outcome.text} />}
      <LeftOut entry={outcome} />
    </Disclosure>
  );
}

function LeftOut({ entry }: { entry?: Entry }) {
  if (!entry?.charactersLeftOut) return null;
  return <p className="soft small">Not kept: {counted(entry.charactersLeftOut, "more character")}.</p>;
}
