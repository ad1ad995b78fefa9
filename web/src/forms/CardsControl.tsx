import { ChevronRight, Plus } from "lucide-react";
import { useRef, useState } from "react";
import { flushSync } from "react-dom";

import { Button } from "../ui/Button";
import { Control, type ControlProps } from "./Control";
import { item, itemsOf, keeping, memberOf } from "./edits";
import styles from "./fields.module.css";
import { asText } from "./readings";
import { Row } from "./Row";
import { blankOf, itemSchemaOf, startOf } from "./schema";

/** A list whose items have parts. Maps with fields of their own are long, so one of them is open at a time. */
export function CardsControl({ schema, slot, naming: { label } }: ControlProps) {
  const itemSchema = itemSchemaOf(schema);
  const items = itemsOf(slot.value);
  const at = (index: number) => item(slot, index, schema.anyOf !== undefined);
  const [namingKey] = Object.keys(itemSchema.properties ?? {});
  const [open, setOpen] = useState(items.length === 1 ? 0 : -1);
  const list = useRef<HTMLDivElement>(null);

  const add = () => {
    flushSync(() => {
      at(items.length).edit([], startOf(itemSchema));
      setOpen(items.length);
    });
    list.current?.children[items.length]?.querySelector<HTMLElement>("input, select, textarea")?.focus();
  };
  const remove = (index: number) => {
    at(index).edit([], undefined);
    if (index <= open) setOpen(index === open ? -1 : open - 1);
  };
  return (
    <div ref={list} className={styles.rows}>
      {items.map((each, index) => {
        const name = `${label} ${index + 1}`;
        const control = (
          <Control
            schema={itemSchema}
            slot={keeping(at(index), blankOf(itemSchema))}
            naming={{ label: name, isRequired: true }}
          />
        );
        return (
          <Row key={index} name={name} isCard onRemove={() => remove(index)}>
            {namingKey === undefined ? (
              <div role="group" aria-label={name}>
                {control}
              </div>
            ) : (
              <div role="group" aria-label={name} className={styles.folded}>
                <button
                  type="button"
                  aria-expanded={index === open}
                  className={styles.opener}
                  onClick={() => setOpen(index === open ? -1 : index)}
                >
                  <ChevronRight aria-hidden />
                  <span className="clipped">{asText(memberOf(each, namingKey)) || name}</span>
                </button>
                {index === open && control}
              </div>
            )}
          </Row>
        );
      })}
      <div>
        <Button isSmall icon={Plus} aria-label={`Add to ${label}`} onClick={add}>
          Add
        </Button>
      </div>
    </div>
  );
}
