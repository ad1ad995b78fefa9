import { SearchX } from "lucide-react";
import { createElement, useId, useState, type KeyboardEvent } from "react";

import type { Schemas } from "../api/client";
import { iconOfEntry } from "../graph/bodies";
import { Empty, Loaded } from "../ui/states";
import { usePalette } from "./declarations";
import { Described } from "./KeyField";
import styles from "./Palette.module.css";
import { matching } from "./searching";

export type PaletteEntry = Schemas["PaletteEntry"];

/** The type of the data of a dragged entry, which is its JSON. */
export const ENTRY_TYPE = "application/x-stepwell-entry";

interface Props {
  onAdd: (entry: PaletteEntry) => void;
}

/** It takes the spare height of its parent, and scrolls below its search field. */
export function Palette({ onAdd }: Props) {
  const query = usePalette();
  const [search, setSearch] = useState("");
  const [place, setPlace] = useState(0);
  const id = useId();
  const found = matching(query.data?.entries ?? [], search);
  const active = found[place];
  const categories = search.trim() ? ["Matches"] : [...new Set(found.map((entry) => entry.category))];

  const onKeyDown = (event: KeyboardEvent) => {
    if (event.nativeEvent.isComposing || !active) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step === undefined && event.key !== "Enter") return;
    event.preventDefault();
    if (step === undefined) {
      onAdd(active);
      return;
    }
    const next = (place + step + found.length) % found.length;
    setPlace(next);
    document.getElementById(`${id}-${next}`)?.scrollIntoView({ block: "nearest" });
  };

  const option = (entry: PaletteEntry, index: number) => (
    <div
      key={index}
      id={`${id}-${index}`}
      role="option"
      aria-selected={index === place}
      aria-describedby={index === place ? `${id}-summary` : undefined}
      draggable
      className={styles.entry}
      onClick={() => onAdd(entry)}
      onPointerMove={() => setPlace(index)}
      onDragStart={({ dataTransfer }) => {
        dataTransfer.setData(ENTRY_TYPE, JSON.stringify(entry));
        dataTransfer.effectAllowed = "copy";
      }}
    >
      {createElement(iconOfEntry(entry), { "aria-hidden": true })}
      <span className="clipped">{entry.title}</span>
    </div>
  );

  return (
    <div className={styles.palette}>
      <input
        role="combobox"
        aria-label="Search for a step to add"
        aria-expanded={found.length > 0}
        aria-controls={id}
        aria-activedescendant={active && `${id}-${place}`}
        autoComplete="off"
        spellCheck={false}
        placeholder="Search steps"
        value={search}
        onChange={(event) => {
          setSearch(event.target.value);
          setPlace(0);
          document.getElementById(id)?.scrollTo(0, 0);
        }}
        onKeyDown={onKeyDown}
      />
      <Loaded query={query}>
        {() =>
          found.length === 0 ? (
            <Empty icon={SearchX} title="No step matches" />
          ) : (
            <div id={id} role="listbox" aria-label="Steps to add" tabIndex={-1} className={styles.list}>
              {categories.map((category) => (
                <div key={category} role="group" aria-label={category}>
                  <p aria-hidden className={styles.category}>
                    {category}
                  </p>
                  {found.map((entry, index) => (search.trim() || entry.category === category) && option(entry, index))}
                </div>
              ))}
            </div>
          )
        }
      </Loaded>
      {active && (
        <p id={`${id}-summary`} className={styles.summary}>
          <strong>{active.title}.</strong> <Described text={active.summary} />
        </p>
      )}
    </div>
  );
}
