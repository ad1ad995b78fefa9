import { Plus } from "lucide-react";

import { Button } from "../ui/Button";
import { Control, type ControlProps } from "./Control";
import { item, itemsOf, keeping } from "./edits";
import styles from "./fields.module.css";
import { asText } from "./readings";
import { Row } from "./Row";
import { blankOf, isCompound, itemSchemaOf, shapeOf, startOf } from "./schema";

export function ListControl({ schema, slot, naming: { label } }: ControlProps) {
  const itemSchema = itemSchemaOf(schema);
  const count = itemsOf(slot.value).length;
  const at = (index: number) => item(slot, index, schema.anyOf !== undefined);
  const hasCards = isCompound(shapeOf(itemSchema));
  const usual = itemsOf(schema.default).map(asText).join(", ");
  // A blank row at the end becomes an item as it is typed in, and keeps its place and the cursor.
  const rows = Array.from({ length: hasCards ? count : count + 1 }, (_, index) => (
    <Row
      key={index}
      name={`${label} ${index + 1}`}
      isCard={hasCards}
      onRemove={index < count ? () => at(index).edit([], undefined) : undefined}
    >
      <div role={hasCards ? "group" : undefined} aria-label={hasCards ? `${label} ${index + 1}` : undefined}>
        <Control
          schema={itemSchema}
          slot={hasCards ? keeping(at(index), blankOf(itemSchema)) : at(index)}
          naming={{ label: `${label} ${index + 1}`, isRequired: hasCards }}
          placeholder={index < count ? undefined : count === 0 && usual ? usual : "Add…"}
          whenEmpty={index < count - 1 ? "Fill it in, or remove it." : undefined}
        />
      </div>
    </Row>
  ));
  return (
    <div className={styles.rows}>
      {rows}
      {hasCards && (
        <div>
          <Button
            isSmall
            icon={Plus}
            aria-label={`Add to ${label}`}
            onClick={() => at(count).edit([], startOf(itemSchema))}
          >
            Add
          </Button>
        </div>
      )}
    </div>
  );
}
