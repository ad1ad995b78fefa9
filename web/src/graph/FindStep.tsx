import { Search } from "lucide-react";
import { useId, useState, type KeyboardEvent } from "react";

import { shownStatus, StatusIcon } from "../ui/Badge";
import type { Box } from "./drawing";
import styles from "./FindStep.module.css";
import type { Statuses } from "./progress";

const MOST_LISTED = 8;

interface Props {
  boxes: Box[];
  statuses: Statuses | undefined;
  onFind: (box: Box) => void;
}

export function FindStep({ boxes, statuses, onFind }: Props) {
  const id = useId();
  const [text, setText] = useState("");
  const [active, setActive] = useState(0);
  const wanted = text.trim().toLowerCase();
  const isExact = (box: Box) => Number(box.step.id.toLowerCase() === wanted);
  const matches = ({ key, step }: Box) => `${key} ${step.label ?? ""}`.toLowerCase().includes(wanted);
  const found = wanted ? boxes.filter(matches).sort((one, other) => isExact(other) - isExact(one)) : [];
  const listed = found.slice(0, MOST_LISTED);

  const type = (typed: string) => {
    setText(typed);
    setActive(0);
  };
  const pick = (box: Box | undefined) => {
    if (!box) return;
    type("");
    onFind(box);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const step = { ArrowDown: 1, ArrowUp: listed.length - 1 }[event.key];
    if (step !== undefined && listed.length) setActive((active + step) % listed.length);
    else if (event.key === "Enter") pick(listed[active]);
    else if (event.key === "Escape" && text) type("");
    else return;
    event.preventDefault();
    event.stopPropagation();
  };

  return (
    <div className={styles.find}>
      <Search aria-hidden />
      <input
        role="combobox"
        aria-label="Find a step"
        placeholder="Find a step"
        aria-expanded={listed.length > 0}
        aria-controls={id}
        aria-activedescendant={listed.length ? `${id}-${active}` : undefined}
        autoComplete="off"
        spellCheck={false}
        value={text}
        onChange={(event) => type(event.target.value)}
        onKeyDown={onKeyDown}
      />
      <div className={styles.results} hidden={!wanted} onMouseDown={(event) => event.preventDefault()}>
        <div id={id} role="listbox" aria-label="Steps found" hidden={!listed.length}>
          {listed.map((box, index) => {
            const live = statuses?.get(box.key);
            return (
              <div
                key={box.key}
                id={`${id}-${index}`}
                role="option"
                aria-selected={index === active}
                onClick={() => pick(box)}
              >
                <span className="clipped">{box.key}</span>
                {live && <StatusIcon status={shownStatus(live)} />}
              </div>
            );
          })}
        </div>
        <p role="status">
          {found.length === 0 && "No step has that name."}
          {found.length > listed.length && `and ${(found.length - listed.length).toLocaleString("en")} more`}
        </p>
      </div>
    </div>
  );
}
