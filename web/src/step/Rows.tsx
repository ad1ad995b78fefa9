import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { List } from "lucide-react";
import type { ReactNode } from "react";

import { answerOf, api, type Schemas } from "../api/client";
import { statusLooks } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Empty, Loaded } from "../ui/states";
import { PAGE_ROWS, RowList, type Source } from "./RowList";
import styles from "./Rows.module.css";
import { about, isOpenEnded, keyOf, pollMs, useChoice, type Subject } from "./subject";

const statuses = ["pending", "running", "suspended", "completed", "failed", "cancelled", "skipped"] as const;

export function Items({ subject }: { subject: Subject }) {
  const { path, step, onSelect } = subject;
  const noun = step.repeats === "rounds" ? "round" : "item";
  return (
    <Rows
      subject={subject}
      route="/api/v1/runs/{run}/step/items"
      noun={noun}
      pathOf={(id) => path + id.slice(id.indexOf("["))}
    >
      {step.itemCount > 20 && (
        <form action={(form) => onSelect(`${path}[${Number(form.get("index"))}]`)} className={styles.jump}>
          <input
            name="index"
            type="number"
            required
            min={0}
            max={step.itemCount - 1}
            aria-label={`Open ${noun} number`}
            placeholder={`Open ${noun}…`}
          />
        </form>
      )}
    </Rows>
  );
}

export function InnerSteps({ subject }: { subject: Subject }) {
  return (
    <Rows
      subject={subject}
      route="/api/v1/runs/{run}/step/steps"
      noun="step"
      pathOf={(id) => `${subject.path}/${id}`}
    />
  );
}

interface Props {
  subject: Subject;
  route: "/api/v1/runs/{run}/step/items" | "/api/v1/runs/{run}/step/steps";
  noun: string;
  pathOf: (id: string) => string;
  children?: ReactNode;
}

function Rows({ subject, route, noun, pathOf, children }: Props) {
  const [choice, choose] = useChoice("only", subject.path);
  const status = statuses.find((each) => each === choice);
  const source: Source = (page) => ({
    queryKey: keyOf(subject, route, status, page),
    queryFn: async ({ signal }) => {
      const params = about(subject, { status: status && [status], offset: page * PAGE_ROWS, limit: PAGE_ROWS });
      return answerOf(api.GET(route, { params, signal }));
    },
    refetchInterval: pollMs(subject.step.status),
    // The list asks for the first page right after the counts have.
    staleTime: 1000,
  });
  // The first page also gives the counts.
  const first = useQuery({ ...source(0), placeholderData: keepPreviousData });
  const list = ({ counts }: Schemas["StepRows"]) => {
    const countOf = (wanted?: string) =>
      counts.reduce((sum, each) => sum + (wanted === undefined || each.status === wanted ? each.count : 0), 0);
    if (counts.length === 0) {
      return (
        <Empty icon={List} title={`No ${noun}s`}>
          {isOpenEnded(subject.step.status) ? "They appear when the step begins." : "The step had none."}
        </Empty>
      );
    }
    return (
      <>
        <div className={styles.bar}>
          <div role="group" aria-label="Filter by status" className="row">
            {[undefined, ...statuses.filter((each) => each === status || countOf(each) > 0)].map((each) => (
              <Button
                key={each ?? "all"}
                isSmall
                icon={each && statusLooks[each].icon}
                aria-pressed={each === status}
                onClick={() => choose(each ?? null)}
              >
                {each ? statusLooks[each].label : "All"}{" "}
                <span className="figure">{countOf(each).toLocaleString("en")}</span>
              </Button>
            ))}
          </div>
          {children}
        </div>
        {status && countOf(status) === 0 ? (
          <Empty icon={List} title={`No ${status} ${noun}s`} />
        ) : (
          <RowList
            key={status}
            name={`${subject.runId} ${subject.path} ${status ?? ""}`}
            label={`${noun}s`}
            total={countOf(status)}
            source={source}
            onOpen={(id) => subject.onSelect(pathOf(id))}
          />
        )}
      </>
    );
  };
  return <Loaded query={first}>{list}</Loaded>;
}
