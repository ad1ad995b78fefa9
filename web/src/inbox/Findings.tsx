import { Info, OctagonX, TriangleAlert } from "lucide-react";

import type { Schemas } from "../api/client";
import { Card } from "../ui/Card";
import { counted } from "../ui/format";
import { LookBadge, type Look } from "../ui/LookBadge";
import { Markdown } from "../ui/Markdown";
import { Value } from "../values/Value";
import styles from "./Deciding.module.css";

const priorityLooks = new Map<unknown, Look>([
  ["blocker", { label: "Blocker", tone: "bad", icon: OctagonX }],
  ["major", { label: "Major", tone: "warn", icon: TriangleAlert }],
  ["minor", { label: "Minor", tone: "plain", icon: Info }],
]);

interface Note {
  title: string;
  detail: string;
  by: unknown[];
}

function isNote(note: unknown): note is Note {
  const { title, detail, by } = (note ?? {}) as Record<string, unknown>;
  return typeof title === "string" && typeof detail === "string" && Array.isArray(by);
}

export function Findings({ findings }: Pick<Schemas["Review"], "findings">) {
  if (findings.length === 0) return null;
  return (
    <Card title={counted(findings.length, "finding")} isFlush>
      <ul className={styles.list}>
        {findings.map((finding, index) => (
          <li key={index}>
            <Finding finding={finding} />
          </li>
        ))}
      </ul>
    </Card>
  );
}

/** A template of the user's own may give a finding any shape. */
function Finding({ finding }: { finding: Record<string, unknown> }) {
  const { file, line, priority, notes } = finding;
  const look = priorityLooks.get(priority);
  if (!look || typeof file !== "string" || !Array.isArray(notes) || !notes.every(isNote)) {
    return <Value value={finding} label="Finding" />;
  }
  return (
    <>
      <div className={styles.line}>
        <code>
          {file}
          {typeof line === "number" && `:${line}`}
        </code>
        <LookBadge look={look} />
      </div>
      {notes.map((note, index) => (
        <div key={index}>
          <strong>{note.title}</strong> <span className="soft small">{note.by.join(", ")}</span>
          <Markdown text={note.detail} />
        </div>
      ))}
    </>
  );
}
