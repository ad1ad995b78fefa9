import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ChartColumn } from "lucide-react";
import { Link } from "react-router";

import { answerOf, api, type Schemas } from "../api/client";
import { POLL_MS } from "../api/queries";
import { links } from "../shell/links";
import { Button } from "../ui/Button";
import { Callout } from "../ui/Callout";
import { Card } from "../ui/Card";
import { ChoiceInput, useChoices } from "../ui/choices";
import { Screen } from "../ui/Screen";
import { Empty, Loaded } from "../ui/states";
import { Table } from "../ui/Table";
import { Breakdown, figures } from "./Breakdown";
import { Chart } from "./Chart";
import { COST, TOKENS } from "./measures";
import { objectionTo, periodsOf, RANGES, unitOf, type Period, type Range } from "./periods";
import styles from "./SpendScreen.module.css";
import { Totals } from "./Totals";

const USUAL_RANGE = "30";

export default function SpendScreen() {
  const [query, choose] = useChoices();
  const today = useQuery({
    queryKey: ["spend", "today"],
    queryFn: ({ signal }) => answerOf(api.GET("/api/v1/spend/today", { signal })),
    refetchInterval: POLL_MS,
  });
  const asked = query.get("range") ?? "";
  const name = asked === "custom" || RANGES.has(asked) ? asked : USUAL_RANGE;
  const custom = { since: query.get("since") ?? "", until: query.get("until") ?? "" };
  const range = (today.data && RANGES.get(name)?.of(today.data.day)) ?? custom;
  const end = (label: string, key: keyof Range) => (
    <label className="row">
      <span className="soft">{label}</span>
      <ChoiceInput
        type="date"
        max="9999-12-31"
        value={range[key]}
        onChange={(event) => choose({ [key]: event.target.value })}
      />
    </label>
  );
  return (
    <Screen
      title="Spend"
      about="Days begin at midnight UTC. Pruned runs still count."
      actions={
        <>
          {name === "custom" && end("From", "since")}
          {name === "custom" && end("To", "until")}
          <select
            aria-label="Range"
            value={name}
            onChange={({ target }) =>
              choose({ range: target.value, ...(target.value === "custom" ? range : { since: "", until: "" }) })
            }
          >
            {[...RANGES].map(([value, { label }]) => (
              <option key={value} value={value}>
                {label}
              </option>
            ))}
            <option value="custom">Custom range</option>
          </select>
        </>
      }
    >
      <Loaded query={today}>{(known) => <Report range={range} today={known} />}</Loaded>
    </Screen>
  );
}

function Report({ range, today }: { range: Range; today: Schemas["SpendToday"] }) {
  const objection = objectionTo(range);
  const report = useQuery({
    queryKey: ["spend", range],
    queryFn: ({ signal }) => answerOf(api.GET("/api/v1/spend", { params: { query: range }, signal })),
    enabled: objection === null,
    placeholderData: keepPreviousData,
    refetchInterval: POLL_MS,
  });
  if (objection) return <Callout role="status">{objection}</Callout>;
  return (
    <Loaded query={report}>
      {(found) => (
        <>
          <Totals report={found} today={today} />
          {found.days.length > 0 ? (
            <Charts report={found} budgetUsd={today.dailyBudgetUsd} />
          ) : (
            <Card isFlush>
              <Empty icon={ChartColumn} title="Nothing was spent in this range">
                <p>Each call that a step makes to a model is counted here, by day, template and agent.</p>
              </Empty>
            </Card>
          )}
        </>
      )}
    </Loaded>
  );
}

function Charts({ report, budgetUsd }: { report: Schemas["SpendReport"]; budgetUsd: number | null }) {
  const [query, choose] = useChoices();
  // Where no call had a price, only tokens have anything to show.
  const measure = (query.get("measure") ?? (report.costUsd ? "cost" : "tokens")) === "tokens" ? TOKENS : COST;
  const [periods, unit] = [periodsOf(report), unitOf(report)];
  const measures = [COST, TOKENS].map((each) => (
    <Button key={each.name} isSmall aria-pressed={each === measure} onClick={() => choose({ measure: each.name })}>
      {each === COST ? "Cost" : "Tokens"}
    </Button>
  ));
  return (
    <>
      <Card title={`By ${unit}`} actions={measures} isFlush>
        <div className={styles.overTime}>
          <Chart
            label={`Chart by ${unit}`}
            periods={periods}
            measure={measure}
            budgetUsd={unit === "day" ? budgetUsd : null}
          />
          <div role="group" aria-label={`Table by ${unit}`} tabIndex={0} className={styles.periods}>
            <Table<Period>
              label={`Spend by ${unit}`}
              columns={[{ name: unit === "day" ? "Day" : "Month", cell: (period) => period.label }, ...figures]}
              rows={periods.toReversed()}
              keyOf={(period) => period.key}
            />
          </div>
        </div>
      </Card>
      <div className={styles.breakdowns}>
        <Card title="By template" isFlush>
          <Breakdown
            name="Template"
            rows={report.templates}
            measure={measure}
            keyOf={(row) => row.templateId}
            labelOf={({ templateId }) => <Link to={links.runs({ template: templateId })}>{templateId}</Link>}
          />
        </Card>
        <Card title="By agent" isFlush>
          <Breakdown name="Agent" rows={report.agents} measure={measure} keyOf={(row) => row.agentId} />
        </Card>
      </div>
    </>
  );
}
