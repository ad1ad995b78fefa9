import { Plus, SearchX } from "lucide-react";

import { triggerLook } from "../runs/RunsTable";
import { links } from "../shell/links";
import { Badge } from "../ui/Badge";
import { Button, LinkButton } from "../ui/Button";
import { Card } from "../ui/Card";
import { ChoiceInput, useChoices } from "../ui/choices";
import { counted } from "../ui/format";
import { Screen } from "../ui/Screen";
import { Empty, Loaded } from "../ui/states";
import { RowLink, Table, type Column } from "../ui/Table";
import { useTemplates, type Listed, type Trigger } from "./data";
import { IdleNote } from "./IdleTriggers";
import styles from "./TemplatesScreen.module.css";
import { TemplateSwitch } from "./TemplateSwitch";

const MOST_EVENTS_NAMED = 1;

const columns: Column<Listed>[] = [
  { name: "Template", kind: "main", cell: (template) => <About template={template} /> },
  { name: "Triggers", isMinor: true, cell: (template) => <TriggerSummary triggers={template.triggers} /> },
  { name: "Version", kind: "figure", isMinor: true, cell: (template) => template.version },
  { name: "Enabled", cell: (template) => <TemplateSwitch template={template} /> },
];

export default function TemplatesScreen() {
  const [query, choose] = useChoices();
  const search = query.get("search") ?? "";
  const templates = useTemplates();
  return (
    <Screen
      title="Templates"
      actions={
        <>
          <ChoiceInput
            type="search"
            aria-label="Search the templates"
            placeholder="Search"
            className={styles.search}
            value={search}
            onChange={(event) => choose({ search: event.target.value })}
          />
          <LinkButton variant="primary" icon={Plus} to={links.editor()}>
            New template
          </LinkButton>
        </>
      }
    >
      <Loaded query={templates}>
        {(all) => {
          const found = all.filter((template) => meets(template, search));
          return (
            <>
              {all.every((template) => template.isBuiltIn) && !search && (
                <p className="soft">
                  These come with Stepwell. Build your own with New template, or store a file with{" "}
                  <code>stepwell apply FILE</code>.
                </p>
              )}
              <Card isFlush>
                {found.length > 0 ? (
                  <Table label="Templates" columns={columns} rows={ownFirst(found)} keyOf={(template) => template.id} />
                ) : (
                  <Empty icon={SearchX} title="No template matches">
                    <p>The search reads ids, names, descriptions and triggers.</p>
                    <Button onClick={() => choose({ search: "" })}>Show all templates</Button>
                  </Empty>
                )}
              </Card>
            </>
          );
        }}
      </Loaded>
    </Screen>
  );
}

function meets({ id, name, description, triggers }: Listed, search: string): boolean {
  const text = [id, name, description, ...triggers.map((each) => each.eventType)].join(" ").toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}

function ownFirst(templates: Listed[]): Listed[] {
  return templates.toSorted((a, b) => Number(a.isBuiltIn) - Number(b.isBuiltIn) || a.name.localeCompare(b.name));
}

function About({ template }: { template: Listed }) {
  return (
    <>
      <div className={styles.name}>
        <RowLink to={links.template(template.id)}>{template.name}</RowLink>
        {template.name !== template.id && <code className="soft clipped">{template.id}</code>}
        {template.isBuiltIn && <Badge>Built in</Badge>}
      </div>
      {template.description && <p className="soft small clipped">{template.description.slice(0, 400)}</p>}
      <IdleNote template={template} />
    </>
  );
}

function TriggerSummary({ triggers }: { triggers: Trigger[] }) {
  const events = triggers.filter((each) => triggerLook(each.eventType).label === each.eventType);
  const grouped = events.length > MOST_EVENTS_NAMED ? events : [];
  const offCount = grouped.filter((each) => !each.enabled).length;
  return (
    <div className={styles.triggers}>
      {triggers.length === 0 && <span className="soft">None</span>}
      {triggers
        .filter((each) => !grouped.includes(each))
        .map(({ eventType, schedule, enabled }) => (
          <Badge key={eventType} icon={triggerLook(eventType).icon}>
            <span className="clipped">{schedule ?? triggerLook(eventType).label}</span>
            {!enabled && " (off)"}
          </Badge>
        ))}
      {grouped[0] && (
        <Badge icon={triggerLook(grouped[0].eventType).icon}>
          {counted(grouped.length, "event")}
          {offCount > 0 && ` (${offCount} off)`}
        </Badge>
      )}
    </div>
  );
}
