import { item, itemsOf, type Slot } from "./edits";
import styles from "./fields.module.css";
import { asText, name, type Notation } from "./readings";
import { Row } from "./Row";
import { TextControl } from "./TextControl";

interface Props {
  slot: Slot;
  /** The ids that an edge may name. */
  others: readonly string[];
  offered: readonly string[];
}

/** A step's edges, each as `step` or `step.route`. */
export function AfterControl({ slot, others, offered }: Props) {
  const edges = itemsOf(slot.value).map(asText);
  const free = offered.filter((edge) => !edges.includes(edge));
  const notation = (index: number): Notation => ({
    write: asText,
    read: (typed) => {
      const edge = typed.trim();
      const [source = ""] = edge.split(".");
      if (edge === "" || edge === edges[index]) return name.read(edge);
      if (edges.includes(edge)) return { error: "It runs after that already.", isUnfinished: true };
      if (!others.includes(source)) return { error: `No other step here has the id "${source}".`, isUnfinished: true };
      return edge === `${source}.` ? { error: "Name a route after the dot.", isUnfinished: true } : name.read(edge);
    },
  });
  return (
    <div className={styles.rows}>
      {[...edges, undefined].map((edge, index) => (
        <Row
          key={index}
          name={`the edge from ${edge ?? ""}`}
          onRemove={edge === undefined ? undefined : () => item(slot, index, true).edit([], undefined)}
        >
          <TextControl
            slot={item(slot, index, true)}
            naming={{ label: `Runs after ${index + 1}` }}
            notation={notation(index)}
            isHeld
            isMono
            placeholder="Add a step…"
            suggestions={edge === undefined ? free : undefined}
          />
        </Row>
      ))}
    </div>
  );
}
