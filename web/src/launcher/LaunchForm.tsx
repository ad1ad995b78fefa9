import { Play } from "lucide-react";
import { useEffect, useEffectEvent, useRef, useState, type ReactNode } from "react";
import { flushSync } from "react-dom";
import { useNavigate } from "react-router";

import { answerOf, api, type Schemas } from "../api/client";
import { useAction } from "../api/queries";
import { links } from "../shell/links";
import { Button, LinkButton } from "../ui/Button";
import { Card } from "../ui/Card";
import { ErrorNote } from "../ui/states";
import { BudgetField } from "./BudgetField";
import { readAll, readDollars, withUndeclared, type Edits, type Values } from "./inputs";
import { InputsForm } from "./InputsForm";
import styles from "./LauncherScreen.module.css";

interface Props {
  template: Schemas["Launchable"];
  given: Values;
  note?: ReactNode;
}

export function LaunchForm({ template, given, note }: Props) {
  const navigate = useNavigate();
  const [edits, setEdits] = useState<Edits>(new Map());
  const [budget, setBudget] = useState("");
  const [wasTried, setWasTried] = useState(false);
  // State would come too late for a second press within one frame.
  const isStarting = useRef(false);
  const start = useAction((body: Schemas["Start"]) => answerOf(api.POST("/api/v1/runs", { body })));

  const inputs = withUndeclared(template.inputs, given);
  const { values, errors } = readAll(inputs, given, edits);
  const dollars = readDollars(budget);

  const submit = (form: HTMLFormElement) => {
    if (isStarting.current) return;
    flushSync(() => setWasTried(true));
    if (errors.size || dollars.error) return form.querySelector<HTMLElement>("[aria-invalid=true]")?.focus();
    isStarting.current = true;
    start.mutate(
      { templateId: template.id, inputs: values, budgetUsd: dollars.usd },
      { onSuccess: (run) => void navigate(links.run(run.id)), onError: () => (isStarting.current = false) },
    );
  };

  // Right after a template is chosen, the focus is still outside the form.
  const shown = useRef<HTMLFormElement>(null);
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || !shown.current?.checkVisibility()) return;
    // On any link but the chosen template's, these keys open a new tab.
    if (document.activeElement?.matches("a:not([aria-current=true])")) return;
    event.preventDefault();
    submit(shown.current);
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent) => onKeyDown(event);
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);

  const view = (
    <LinkButton variant="quiet" isSmall to={links.template(template.id)}>
      View the template
    </LinkButton>
  );
  return (
    <Card title={template.name} actions={view}>
      <form
        ref={shown}
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          submit(event.currentTarget);
        }}
      >
        {template.description && <p className="soft wrapped">{template.description.trim()}</p>}
        {note}
        {inputs.length === 0 && <p>It takes no inputs.</p>}
        <InputsForm {...{ inputs, given, edits }} errors={wasTried ? errors : new Map()} onChange={setEdits} />
        <div className={styles.foot}>
          <BudgetField
            text={budget}
            hint="The run is held once it has spent this much. It takes the place of the template’s."
            error={wasTried ? dollars.error : undefined}
            onChange={setBudget}
          />
          <ErrorNote error={start.error} />
          <div>
            <Button type="submit" variant="primary" icon={Play} isBusy={start.isPending || start.isSuccess}>
              Start the run
            </Button>
          </div>
        </div>
      </form>
    </Card>
  );
}
