import { useQuery } from "@tanstack/react-query";

import { api, everyPage } from "../api/client";
import { POLL_MS } from "../api/queries";
import { statusLooks } from "../ui/Badge";
import { Button } from "../ui/Button";
import { ChoiceInput, type Choose } from "../ui/choices";
import { isNarrowed, isoOf, SPANS, STATUSES, timeOf, type Filter, type Run } from "./filters";
import styles from "./RunFilters.module.css";

export const NO_FILTER = { status: "", template: "", time: "", since: "", until: "" };

interface Props {
  filter: Filter;
  choose: Choose;
  /** Those on the screen, whose templates may be newer than the list of choices. */
  runs: Run[];
}

export function RunFilters({ filter, choose, runs }: Props) {
  const { data: known = [] } = useQuery({
    queryKey: ["run-templates"],
    queryFn: ({ signal }) =>
      everyPage((cursor) => api.GET("/api/v1/run-templates", { params: { query: { cursor, limit: 1000 } }, signal })),
    refetchInterval: 5 * POLL_MS,
  });
  const templates = new Set([...known, ...runs].map((each) => each.templateId).concat(filter.template ?? []));
  const toggle = (status: Run["status"]) =>
    choose({ status: STATUSES.filter((each) => filter.statuses.includes(each) !== (each === status)) });
  return (
    <search aria-label="Filters" className={styles.filters}>
      <div role="group" aria-label="Status" className={styles.statuses}>
        {STATUSES.map((status) => (
          <Button
            key={status}
            icon={statusLooks[status].icon}
            data-tone={statusLooks[status].tone}
            aria-pressed={filter.statuses.includes(status)}
            onClick={() => toggle(status)}
          >
            {statusLooks[status].label}
          </Button>
        ))}
        {isNarrowed(filter) && (
          <Button variant="quiet" onClick={() => choose(NO_FILTER)}>
            Clear filters
          </Button>
        )}
      </div>
      <div className="row">
        <select
          aria-label="Template"
          value={filter.template ?? ""}
          onChange={(event) => choose({ template: event.target.value })}
        >
          <option value="">All templates</option>
          {[...templates].sort().map((id) => (
            <option key={id} value={id}>
              {id}
            </option>
          ))}
        </select>
        <select
          aria-label="Started"
          value={filter.time ?? ""}
          onChange={(event) => choose({ time: event.target.value, since: "", until: "" })}
        >
          <option value="">Any time</option>
          {[...SPANS].map(([name, { label }]) => (
            <option key={name} value={name}>
              {label}
            </option>
          ))}
          <option value="custom">Custom range</option>
        </select>
      </div>
      {filter.time === "custom" && (
        <div className={styles.range}>
          <End label="From" time={filter.since} onChange={(time) => choose({ time: "custom", since: isoOf(time) })} />
          <End
            label="To"
            time={filter.until}
            // The minute that is chosen counts whole.
            onChange={(time) => choose({ time: "custom", until: isoOf(time && time + 59_999) })}
          />
        </div>
      )}
    </search>
  );
}

/** Shown in the browser's time zone. The address holds UTC, so that a link means the same to everyone. */
function End({ label, time, onChange }: { label: string; time?: number; onChange: (time?: number) => void }) {
  const local = time === undefined ? undefined : time - new Date(time).getTimezoneOffset() * 60_000;
  return (
    <label className="row">
      <span className="soft">{label}</span>
      <ChoiceInput
        type="datetime-local"
        max="9998-12-31T23:59"
        value={isoOf(local)?.slice(0, 16) ?? ""}
        onChange={(event) => onChange(timeOf(event.target.value))}
      />
    </label>
  );
}
