import type { Schemas } from "../api/client";
import { bodyKeyOf } from "./declarations";
import { isMap, isUnset, keeping, keysOf, member, memberOf, type Slot } from "./edits";
import { fieldsOf, strayFields, take, type FormField } from "./fields";
import type { Schema } from "./schema";

/** Where the keys that every step takes are shown. Any that are not named here come under "Advanced". */
const SECTIONS = {
  "Conditions and loops": ["when", "forEach", "itemKey", "concurrency", "repeat", "evenIfSkipped"],
  "Retries and timeouts": ["timeoutMs", "retryPolicy", "continueOnFail"],
  Output: ["outputKey", "reducer", "outputSchema"],
};

/** Keys that mean nothing on other steps. */
const APPLIES: Record<string, ((step: unknown) => boolean) | undefined> = {
  itemKey: (step) => memberOf(step, "forEach") !== undefined,
  concurrency: (step) => memberOf(step, "forEach") !== undefined,
  evenIfSkipped: (step) => ["join", "terminal"].includes(memberOf(step, "kind") as string),
  eventType: (step) => memberOf(step, "kind") === "trigger",
  inputKeys: () => false,
};

/** Each key of a step, declared or not, in exactly one place. `steps` has none: the graph shows them. `leading` come first. */
export function layOut(palette: Schemas["Palette"], step: Slot, leading: readonly string[]) {
  const bodyKey = bodyKeyOf(palette, step.value);
  const body = palette.bodies.find((each) => each.key === bodyKey);
  const schema: Schema = palette.stepSchema;
  const extras = member(step, "extras");
  const general = fieldsOf(schema, step);
  const [id, after, wholeExtras] = take(general, ["id", "after", "extras", "steps"]);

  // Extras that are no map are shown whole, so that no field writes over them.
  const areExtrasSound = isUnset(extras.value) || isMap(extras.value);
  const keys = (body?.keys ?? []).filter((key) => areExtrasSound || key.place !== "extras");
  // Of a body's shorthands, such as `if` and `switch`, a step has one.
  const isUnused = ({ name }: Schemas["PaletteKey"]) => memberOf(step.value, name) === undefined;
  const hasShorthand = keys.some((key) => key.place === "shorthand" && !isUnused(key));
  const own = keys
    .filter((key) => !(hasShorthand && key.place === "shorthand" && isUnused(key)))
    .sort((one, other) => rank(one) - rank(other))
    .map((key) => bodyField(key, step));
  const engine = areExtrasSound ? fieldsOf(wholeExtras?.schema ?? {}, extras, ["extras"]) : [];
  const ownExtras = keys.filter((key) => key.place === "extras").map((key) => key.name);
  const knownExtras = [...ownExtras, ...engine.map((field) => field.name)];

  const first = take(general, leading);
  const used = take(general, body?.uses ?? []);
  const rest = [...general, ...engine.filter((field) => !ownExtras.includes(field.name))].filter(
    (field) => field.slot.value !== undefined || (APPLIES[field.name]?.(step.value) ?? true),
  );
  const onTheStep = keys.filter((key) => key.place !== "extras").map((key) => key.name);
  return {
    bodyKey,
    body,
    id,
    after,
    main: [
      ...first,
      ...own.filter((field) => !field.schema["x-rare"]),
      ...used,
      ...take(rest, ["eventType"]),
      ...(areExtrasSound || !wholeExtras ? [] : [wholeExtras]),
    ],
    rare: own.filter((field) => field.schema["x-rare"]),
    sections: Object.entries(SECTIONS).map(([title, names]) => ({ title, fields: take(rest, names) })),
    advanced: rest,
    stray: strayFields(step, [...Object.keys(schema.properties ?? {}), ...onTheStep]),
    freeExtras: areExtrasSound && {
      slot: extras,
      hidden: knownExtras,
      isWanted: (bodyKey !== null && !body?.keys) || keysOf(extras.value).some((key) => !knownExtras.includes(key)),
    },
  };
}

function rank({ place, isRequired }: Schemas["PaletteKey"]): number {
  return [place === "shorthand", isRequired, place === "step", true].indexOf(true);
}

function bodyField({ name, place, isRequired, jsonSchema }: Schemas["PaletteKey"], step: Slot): FormField {
  const slot = member(place === "extras" ? member(step, "extras") : step, name);
  // Without its shorthand the step would have no body, and the field would go from under the cursor.
  const isKept = place === "shorthand" && isUnset(memberOf(step.value, "bodyKey"));
  return {
    name,
    path: place === "extras" ? ["extras", name] : [name],
    schema: jsonSchema,
    slot: isKept ? keeping(slot, "") : slot,
    isRequired,
  };
}
