import { useState } from "react";

import { Control, type ControlProps } from "./Control";
import { keeping, keysOf, member, memberOf, type Slot } from "./edits";
import styles from "./fields.module.css";
import { asText, name, needed } from "./readings";
import { Row } from "./Row";
import { blankOf, isCompound, shapeOf, valueSchemaOf } from "./schema";
import { TextControl } from "./TextControl";

/** The keys in `hidden` have fields of their own. */
export function MapControl({ schema, slot, naming: { label }, hidden = [] }: ControlProps & { hidden?: string[] }) {
  const valueSchema = valueSchemaOf(schema);
  const [blank, hasCards] = [blankOf(valueSchema), isCompound(shapeOf(valueSchema))];
  const allKeys = keysOf(slot.value);
  const keys = allKeys.filter((key) => !hidden.includes(key));
  // A value that is typed before its key waits here.
  const [early, setEarly] = useState<unknown>();

  const keySlot = (key: string | undefined): Slot => ({
    value: key,
    edit: (_, typed) => {
      const next = asText(typed);
      if (key !== undefined) {
        const renamed = allKeys.map((each) => [each === key ? next : each, memberOf(slot.value, each)]);
        slot.edit([], Object.fromEntries(renamed));
      } else if (next !== "") {
        member(slot, next).edit([], early ?? blank);
        setEarly(undefined);
      }
    },
  });
  const keyNotation = (key: string | undefined) => {
    const taken = (text: string) => text.trim() !== key && [...allKeys, ...hidden].includes(text.trim());
    const checked = needed(name, "Give it a key, or remove it.", (text) =>
      taken(text) ? "This key is taken." : undefined,
    );
    return { ...checked, read: (text: string) => (key === undefined && text === "" ? name : checked).read(text) };
  };

  return (
    <div className={styles.rows}>
      {[...keys, undefined].map((key, index) => (
        <Row
          key={index}
          name={key ?? ""}
          isCard={hasCards && key !== undefined}
          onRemove={key === undefined ? undefined : () => member(slot, key).edit([], undefined)}
        >
          <div className={hasCards ? styles.rows : styles.pair}>
            <TextControl
              slot={keySlot(key)}
              naming={{ label: `${label} key ${index + 1}` }}
              notation={keyNotation(key)}
              isHeld
              isMono
              placeholder="Add a key…"
            />
            {!(hasCards && key === undefined) && (
              <Control
                schema={valueSchema}
                slot={
                  key === undefined
                    ? { value: early, edit: (_, value) => setEarly(value) }
                    : keeping(member(slot, key), blank)
                }
                naming={{ label: `${label} value ${index + 1}` }}
                placeholder="Value"
              />
            )}
          </div>
        </Row>
      ))}
    </div>
  );
}
