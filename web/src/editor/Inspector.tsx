import { FileCode, MousePointerClick, Trash2 } from "lucide-react";
import { memo } from "react";

import { Palette, type PaletteEntry } from "../forms/Palette";
import { StepForm } from "../forms/StepForm";
import { TemplateForm } from "../forms/TemplateForm";
import { Button } from "../ui/Button";
import { Empty } from "../ui/states";
import { Tabs } from "../ui/Tabs";
import styles from "./Editor.module.css";
import { EXPORT_IS_TEXT_ONLY, type Edits } from "./edits";
import type { PlacedProblem } from "./locating";
import { isExport, pathOf, siblingsOf, type Step } from "./steps";

const TABS = [
  { id: "add", label: "Add" },
  { id: "step", label: "Step" },
  { id: "template", label: "Template" },
] as const;

export type Tab = (typeof TABS)[number]["id"];

interface Props {
  tab: Tab;
  onTab: (tab: Tab) => void;
  template: unknown;
  step: Step | undefined;
  problems: PlacedProblem[] | undefined;
  edits: Edits;
  onAdd: (entry: PaletteEntry, after: string | null) => void;
}

export const Inspector = memo(function Inspector(props: Props) {
  const { tab, onTab, step, edits } = props;
  const remove = tab === "step" && step && (
    <Button
      variant="quiet"
      isSmall
      icon={Trash2}
      aria-label="Remove the step"
      onClick={() => edits.remove(step.name)}
    />
  );
  return (
    <section aria-label="Forms" className={styles.inspector}>
      <Tabs label="Forms" tabs={[...TABS]} chosen={tab} onChoose={onTab} actions={remove}>
        <Chosen {...props} />
      </Tabs>
    </section>
  );
});

function Chosen({ tab, template, step, problems = [], edits, onAdd }: Props) {
  if (template === undefined || isExport(template)) {
    return (
      <Empty icon={FileCode} title={template === undefined ? "The text does not parse" : "Text only"}>
        <p>{template === undefined ? "The forms come back once it is mended." : EXPORT_IS_TEXT_ONLY}</p>
      </Empty>
    );
  }
  if (tab === "add") {
    return (
      <>
        <p className={styles.where}>
          {step ? (
            <>
              Adds a step after <code>{step.name}</code>.
            </>
          ) : (
            "Adds a step that follows the start."
          )}
        </p>
        <Palette onAdd={(entry) => onAdd(entry, step?.name ?? null)} />
      </>
    );
  }
  if (tab === "template") {
    const own = problems.filter((each) => each.step === undefined);
    return <TemplateForm template={template} problems={own} onChange={edits.setInTemplate} />;
  }
  if (!step) {
    return (
      <Empty icon={MousePointerClick} title="No step is selected">
        <p>Choose one in the graph, or put the cursor in its lines.</p>
      </Empty>
    );
  }
  return (
    <StepForm
      key={pathOf(step).join()}
      step={step.keys}
      stepIds={siblingsOf(template, step).map((each) => each.id)}
      problems={problems.filter((each) => each.step === step.name)}
      onChange={(path, value) => edits.setInStep(step.name, path, value)}
    />
  );
}
