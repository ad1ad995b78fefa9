import { Pencil, Play } from "lucide-react";
import { useState } from "react";
import { useParams } from "react-router";

import { useTemplateOutline } from "../graph/outlines";
import { PipelineGraph } from "../graph/PipelineGraph";
import { links } from "../shell/links";
import { Badge } from "../ui/Badge";
import { LinkButton } from "../ui/Button";
import { Card } from "../ui/Card";
import { useChoices } from "../ui/choices";
import { CopyButton } from "../ui/CopyButton";
import { Screen } from "../ui/Screen";
import { Loaded } from "../ui/states";
import { Tabs } from "../ui/Tabs";
import { LongText } from "../values/LongText";
import { useTemplate } from "./data";
import { History } from "./History";
import { OffCallout } from "./IdleTriggers";
import { EarlierVersion, Problems } from "./Notices";
import styles from "./TemplateScreen.module.css";
import { TemplateSwitch } from "./TemplateSwitch";
import { Triggers } from "./Triggers";

export default function TemplateScreen() {
  const { template: id = "" } = useParams();
  const found = useTemplate(id);
  const template = found.data;
  const canLaunch =
    template?.isEnabled && template.triggers.some((each) => each.eventType === "manual" && each.enabled);
  return (
    <Screen
      title={template?.name ?? id}
      trail={[{ label: "Templates", to: links.templates() }]}
      badges={
        template && (
          <>
            {template.name !== id && <code className="soft">{id}</code>}
            <Badge>Version {template.version}</Badge>
            {template.isBuiltIn && <Badge>Built in</Badge>}
          </>
        )
      }
      about={template?.description}
      actions={
        template && (
          <>
            <TemplateSwitch template={template} />
            <LinkButton icon={Pencil} to={links.editor(id)}>
              Edit
            </LinkButton>
            {canLaunch && (
              <LinkButton variant="primary" icon={Play} to={links.launch(id)}>
                Launch
              </LinkButton>
            )}
          </>
        )
      }
    >
      <Loaded query={found}>
        {(shown) => (
          <>
            <EarlierVersion version={shown.version} />
            <OffCallout template={shown} />
            <Problems template={shown} />
            <div className={styles.pair}>
              <Definition id={id} source={shown.source} />
              <Triggers template={shown} />
            </div>
            <History id={id} />
          </>
        )}
      </Loaded>
    </Screen>
  );
}

function Definition({ id, source }: { id: string; source: string }) {
  const [query, choose] = useChoices();
  const view = query.get("view") === "source" ? "source" : "graph";
  return (
    <Card isFlush className={styles.definition}>
      <Tabs
        label="Definition"
        tabs={[
          { id: "graph", label: "Graph" },
          { id: "source", label: "Source" },
        ]}
        chosen={view}
        onChoose={(chosen) => choose({ view: chosen })}
        actions={view === "source" && <CopyButton text={source} what="the source" />}
      >
        {view === "graph" ? (
          <Graph id={id} />
        ) : (
          <div className={styles.source}>
            <LongText text={source} />
          </div>
        )}
      </Tabs>
    </Card>
  );
}

function Graph({ id }: { id: string }) {
  const [selected, setSelected] = useState<string | null>(null);
  return (
    <div className={styles.graph}>
      <Loaded query={useTemplateOutline(id)}>
        {(outline) => <PipelineGraph outline={outline} selected={selected} onSelect={setSelected} />}
      </Loaded>
    </div>
  );
}
