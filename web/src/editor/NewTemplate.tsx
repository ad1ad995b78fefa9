import { useState } from "react";
import { Link, useNavigate } from "react-router";

import { links } from "../shell/links";
import { Button } from "../ui/Button";
import { Card } from "../ui/Card";
import { Field } from "../ui/Field";
import { Screen } from "../ui/Screen";
import styles from "./NewTemplate.module.css";
import { idsOfNewDrafts } from "./saving/drafts";
import { idFault } from "./saving/stored";
import { useTakenIds } from "./saving/useTakenIds";

export const STARTS = {
  example: `inputs:
  - {key: who, default: world}
steps:
  - id: greet
    script: echo Hello, {{who}}

  - id: count
    after: greet
    script: echo {{greet}} | wc -c
`,
  empty: "",
};

const CHOICES = [
  { start: "example", label: "A small example", about: "One input, and two scripts in a row." },
  { start: "empty", label: "Nothing", about: "Add steps from the palette, or paste YAML." },
];

export function NewTemplate({ workspace }: { workspace: string }) {
  const navigate = useNavigate();
  const [typed, setTyped] = useState("");
  const [start, setStart] = useState("example");
  const drafts = idsOfNewDrafts(workspace);
  const id = typed.trim();
  const taken = useTakenIds();
  const fault = drafts.includes(id) ? "An unsaved template below has this id." : idFault(id, taken);
  return (
    <Screen layout="narrow" title="New template" trail={[{ label: "Templates", to: links.templates() }]}>
      <Card>
        <form
          className="stack"
          onSubmit={(event) => {
            event.preventDefault();
            if (!fault) void navigate({ search: `?${new URLSearchParams({ new: id, start })}` });
          }}
        >
          <Field
            label="Id"
            error={typed ? fault : null}
            hint="Runs, triggers and the command line name it by this. It cannot be changed later."
          >
            <input
              className="mono"
              required
              autoFocus
              autoComplete="off"
              spellCheck={false}
              placeholder="nightly-build"
              value={typed}
              onChange={(event) => setTyped(event.target.value)}
            />
          </Field>
          <fieldset className={styles.starts}>
            <legend>Start from</legend>
            {CHOICES.map((each) => (
              <label key={each.start}>
                <input type="radio" name="start" checked={start === each.start} onChange={() => setStart(each.start)} />
                <strong>{each.label}</strong>
                <span className="soft">{each.about}</span>
              </label>
            ))}
          </fieldset>
          <div className="row">
            <Button type="submit" variant="primary">
              Open the editor
            </Button>
          </div>
        </form>
      </Card>
      {drafts.length > 0 && (
        <Card title="Begun in this browser, and not saved">
          <ul className={styles.drafts}>
            {drafts.map((each) => (
              <li key={each}>
                <Link to={{ search: `?${new URLSearchParams({ new: each })}` }}>{each}</Link>
              </li>
            ))}
          </ul>
        </Card>
      )}
    </Screen>
  );
}
