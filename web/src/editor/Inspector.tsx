import { FileCode, MousePointerClick, Trash2 } from "lucide-react";
import { memo, type Ref } from "react";

import type { Schemas } from "../api/client";
import { Palette, type PaletteEntry } from "../forms/Palette";
import { StepForm } from "../forms/StepForm";
import { TemplateForm } from "../forms/TemplateForm";
import { Button } from "../ui/Button";
import { Empty } from "../ui/states";
import { Tabs } from "../ui/Tabs";
import styles from "./Editor.module.css";
import { EXPORT_IS_TEXT_ONLY, type Edits } from "./edits";
import type { PlacedProblem } from "./locating";
import { edgesOnOffer, isEmptyGroup, isExport, pathOf, siblingsOf, type Step } from "./steps";

const TABS = [
  { id: "add", label: "Add" },
  { id: "step", label: "Step" },
  { id: "template", label: "Template" },
] as const;

export type Tab = (typeof TABS)[number]["id"];

interface Props {
  ref: Ref<HTMLElement>;
  tab: Tab;
  onTab: (tab: Tab) => void;
  template: unknown;
  outline: Schemas["Outline"] | undefined;
  step: Step | undefined;
  problems: PlacedProblem[] | undefined;
  edits: Edits;
  onAdd: (entry: PaletteEntry, after: string | null) => void;
  onRemove: (name: string) => void;
}

export const Inspector = memo(function Inspector({ ref, ...props }: Props) {
  const { tab, onTab, step, onRemove } = props;
  const remove = tab === "step" && step && (
    <Button variant="quiet" isSmall icon={Trash2} aria-label="Remove the step" onClick={() => onRemove(step.name)} />
  );
  return (
    <section ref={ref} aria-label="Forms" className={styles.inspector}>
      <Tabs label="Forms" tabs={[...TABS]} chosen={tab} onChoose={onTab} actions={remove}>
        {/* Each form starts at its top. A step's key is its place, which a rename keeps. */}
        <div key={tab === "step" && step ? pathOf(step).join() : tab} className={styles.sheet}>
          <Chosen {...props} />
        </div>
      </Tabs>
    </section>
  );
});

function Chosen({ tab, template, outline, step, problems = [], edits, onAdd }: Omit<Props, "ref">) {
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
              Adds a step {isEmptyGroup(step) ? "to" : "after"} <code>{step.name}</code>.
            </>
          ) : (
            "Adds a step at the start, as none is selected."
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
      step={step.keys}
      stepIds={siblingsOf(template, step).map((each) => each.id)}
      edges={edgesOnOffer(template, step, outline)}
      problems={problems
        .filter((each) => each.step === step.name)
        .map((each) => ({ ...each, message: each.message.replace(`step "${step.id}": `, "") }))}
      onChange={(path, value) => edits.setInStep(step.name, path, value)}
    />
  );
}
