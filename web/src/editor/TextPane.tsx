import { useQuery } from "@tanstack/react-query";
import { CircleAlert, CircleCheck, Redo2, Search, TriangleAlert, Undo2 } from "lucide-react";
import { useEffect } from "react";

import { answerOf, api } from "../api/client";
import { Button } from "../ui/Button";
import { counted } from "../ui/format";
import { ErrorNote } from "../ui/states";
import styles from "./Editor.module.css";
import type { Snapshot, Source } from "./text/Source";
import type { Checks } from "./useChecks";

interface Props {
  source: Source;
  snapshot: Snapshot;
  checks: Checks;
  /** A blank text is no mistake until someone tries to save it. */
  isBlank: boolean;
}

export function TextPane({ source, snapshot, checks, isBlank }: Props) {
  const found = isBlank ? undefined : checks.found;
  const { mount, undo, redo, search } = source;
  const schema = useQuery({
    queryKey: ["schema"],
    queryFn: () => answerOf(api.GET("/api/v1/schema")),
    staleTime: "static",
  });
  useEffect(() => source.completeFrom(schema.data), [source, schema.data]);
  const isCurrent = found?.text === snapshot.text;
  useEffect(() => {
    if (found && isCurrent) source.underline(found.text, found.problems);
  }, [source, found, isCurrent]);

  return (
    <section aria-label="Text" className={styles.text}>
      <div className={styles.bar}>
        <h2>{snapshot.reading.isJson ? "JSON" : "YAML"}</h2>
        <Button variant="quiet" isSmall icon={Undo2} aria-label="Undo" disabled={!snapshot.canUndo} onClick={undo} />
        <Button variant="quiet" isSmall icon={Redo2} aria-label="Redo" disabled={!snapshot.canRedo} onClick={redo} />
        <Button variant="quiet" isSmall icon={Search} aria-label="Find and replace" onClick={search} />
      </div>
      <div ref={mount} className={styles.code} />
      <section aria-label="Problems" className={styles.problems}>
        <ErrorNote error={checks.error} onRetry={checks.retry} />
        <p role="status" data-tone="good">
          {found?.count === 0 && <CircleCheck aria-hidden />}
          {isBlank && "Nothing to check yet"}
          {!found ? !isBlank && "Checking…" : found.count === 0 ? "No problems" : counted(found.count, "problem")}
          {found && found.count > found.problems.length && `, of which ${found.problems.length} are listed`}
        </p>
        {found && found.count > 0 && (
          <ul>
            {found.problems.map(({ severity, line, message }, index) => {
              const Icon = severity === "error" ? CircleAlert : TriangleAlert;
              return (
                <li key={index} data-tone={severity === "error" ? "bad" : "warn"}>
                  <button type="button" onClick={() => source.goToLine(line ?? 1)}>
                    <Icon role="img" aria-hidden={false} aria-label={severity} />
                    <span className="wrapped">{message}</span>
                    {line !== null && <span className="soft figure">Line {line}</span>}
                  </button>
                </li>
              );
            })}
          </ul>
        )}
      </section>
    </section>
  );
}
