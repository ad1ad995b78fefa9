import { useState } from "react";

import { ChoiceControl } from "./ChoiceControl";
import { useChoices } from "./declarations";
import { isUnset, type Slot } from "./edits";
import { ListControl } from "./ListControl";
import { MapControl } from "./MapControl";
import { ObjectControl } from "./ObjectControl";
import { needed, notationOf } from "./readings";
import { canShow, isCompound, shapeOf, type Schema } from "./schema";
import { TextControl, type Naming } from "./TextControl";
import { UnionControl } from "./UnionControl";

export interface ControlProps {
  schema: Schema;
  slot: Slot;
  naming: Naming;
  placeholder?: string;
  /** The error for a text that may not be cleared. */
  whenEmpty?: string;
}

const controls = {
  text: Typed,
  number: Typed,
  yaml: Typed,
  choice: ChoiceControl,
  list: ListControl,
  map: MapControl,
  object: ObjectControl,
  union: UnionControl,
};

/** The control that a schema asks for, or YAML for a value that this control could not show. */
export function Control(props: ControlProps) {
  const { schema, slot, naming } = props;
  // Once mended, a value keeps its YAML until the cursor leaves.
  const [isBeingMended, setIsBeingMended] = useState(false);
  const shape = shapeOf(schema);
  if (isBeingMended || !canShow(schema, slot.value)) {
    return (
      <div onFocus={() => setIsBeingMended(true)} onBlur={() => setIsBeingMended(false)}>
        <Typed {...props} schema={{}} naming={isCompound(shape) ? { label: naming.label } : naming} />
      </div>
    );
  }
  const Shaped = controls[shape];
  return <Shaped {...props} />;
}

function Typed({ schema, slot, naming, placeholder, whenEmpty }: ControlProps) {
  const choices = useChoices(schema["x-choices"]);
  const notation = notationOf(schema);
  const [isYaml, widget = ""] = [shapeOf(schema) === "yaml", schema["x-widget"]];
  const examples = schema.examples?.filter((each) => typeof each === "string");
  const hint = isYaml ? "Any value, as YAML" : ["duration", "milliseconds"].includes(widget) ? "Such as 30s" : "";
  return (
    <TextControl
      slot={slot}
      naming={naming}
      notation={whenEmpty ? needed(notation, whenEmpty) : notation}
      rows={["multiline", "code"].includes(widget) ? 3 : isYaml ? 1 : undefined}
      isMono={isYaml || ["code", "expression", "name"].includes(widget)}
      isHeld={widget === "name"}
      placeholder={placeholder ?? (isUnset(schema.default) ? hint : notation.write(schema.default))}
      suggestions={choices ?? examples}
    />
  );
}
