import { CardsControl } from "./CardsControl";
import { Control, type ControlProps } from "./Control";
import { item, itemsOf } from "./edits";
import styles from "./fields.module.css";
import { asText } from "./readings";
import { Row } from "./Row";
import { isCompound, itemSchemaOf, shapeOf } from "./schema";

export function ListControl(props: ControlProps) {
  const { schema, slot, naming } = props;
  const itemSchema = itemSchemaOf(schema);
  if (isCompound(shapeOf(itemSchema))) return <CardsControl {...props} />;
  const count = itemsOf(slot.value).length;
  const at = (index: number) => item(slot, index, schema.anyOf !== undefined);
  const usual = itemsOf(schema.default).map(asText).join(", ");
  // A blank row at the end becomes an item as it is typed in, and keeps its place and the cursor.
  const rows = Array.from({ length: count + 1 }, (_, index) => (
    <Row
      key={index}
      name={`${naming.label} ${index + 1}`}
      onRemove={index < count ? () => at(index).edit([], undefined) : undefined}
    >
      <Control
        schema={itemSchema}
        slot={at(index)}
        naming={{ label: `${naming.label} ${index + 1}` }}
        placeholder={index < count ? undefined : count === 0 && usual ? usual : "Add…"}
        whenEmpty={index < count - 1 ? "Fill it in, or remove it." : undefined}
      />
    </Row>
  ));
  return <div className={styles.rows}>{rows}</div>;
}
