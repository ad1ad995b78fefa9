import { isList, isMap, isScalar, isUnset, keysOf, memberOf } from "./edits";

/** The part of JSON Schema that forms read, as the palette's route sends it. */
export interface Schema {
  type?: string;
  title?: string;
  description?: string;
  default?: unknown;
  examples?: unknown[];
  const?: unknown;
  enum?: unknown[];
  minimum?: number;
  maximum?: number;
  exclusiveMinimum?: number;
  exclusiveMaximum?: number;
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | boolean;
  anyOf?: Schema[];
  "x-widget"?: string;
  "x-choices"?: string;
  /** Folded away until it is set. */
  "x-rare"?: boolean;
  /** What null means, where that differs from no value. */
  "x-null"?: string;
  /** Names that stand for maps. */
  "x-short"?: Record<string, unknown>;
}

export type Shape = "text" | "number" | "choice" | "list" | "map" | "object" | "union" | "yaml";

export function shapeOf(schema: Schema): Shape {
  if (schema["x-widget"] === "yaml") return "yaml";
  if (optionsOf(schema)) return "choice";
  if (schema.anyOf) {
    if (listIn(schema)) return "list";
    const shapes = new Set(schema.anyOf.map(shapeOf));
    if (shapes.size === 1 && shapes.has("number")) return "number";
    return shapes.has("yaml") ? "yaml" : "union";
  }
  switch (schema.type) {
    case "string":
      return "text";
    case "integer":
    case "number":
      return "number";
    case "array":
      return schema.items ? "list" : "yaml";
    case "object":
      return schema.properties ? "object" : "map";
    default:
      return "yaml";
  }
}

export function isCompound(shape: Shape): boolean {
  return ["list", "map", "object", "union"].includes(shape);
}

export function optionsOf(schema: Schema): unknown[] | undefined {
  if (schema.type === "boolean") return [true, false];
  return "const" in schema ? [schema.const] : schema.enum;
}

/** The list of a union whose other forms are one of its items, as in `after: build`. */
function listIn({ anyOf = [] }: Schema): Schema | undefined {
  const list = anyOf.find((form) => form.items);
  const types = (list?.items?.anyOf ?? [list?.items]).map((each) => each?.type);
  return anyOf.every((form) => form === list || (form.type !== "object" && types.includes(form.type)))
    ? list
    : undefined;
}

export function itemSchemaOf(schema: Schema): Schema {
  const items = schema.items ?? listIn(schema)?.items ?? {};
  const text = schema.anyOf && items.anyOf?.find((form) => form.type === "string");
  return { "x-choices": schema["x-choices"], ...(text ?? items) };
}

export function valueSchemaOf({ additionalProperties }: Schema): Schema {
  return typeof additionalProperties === "object" ? additionalProperties : {};
}

/** A longer list or map is shown as YAML, which is one element however long it is. */
const MOST_ROWS = 200;

/** Whether the schema's own control can show the value with nothing lost. */
export function canShow(schema: Schema, value: unknown): boolean {
  if (isUnset(value)) return true;
  if ((isList(value) ? value : keysOf(value)).length > MOST_ROWS) return shapeOf(schema) === "yaml";
  switch (shapeOf(schema)) {
    case "list":
      return isList(value) || (schema.anyOf !== undefined && isScalar(value));
    case "map":
    case "object":
      return isMap(value);
    case "union":
      return formOf(schema, value) !== undefined;
    case "yaml":
      return true;
    default:
      return isScalar(value);
  }
}

export function longFormOf(union: Schema, value: unknown): unknown {
  return typeof value === "string" ? memberOf(union["x-short"], value) : undefined;
}

/** The index of the union's form that a value has. */
export function formOf(union: Schema, value: unknown): number | undefined {
  const index = (union.anyOf ?? []).findIndex((form) => hasForm(form, longFormOf(union, value) ?? value));
  return index < 0 ? undefined : index;
}

export function hasForm(form: Schema, value: unknown): boolean {
  const shape = shapeOf(form);
  if (shape === "choice") return optionsOf(form)?.includes(value) === true;
  if (shape === "text") return typeof value === "string";
  if (shape === "number") return typeof value === "number" || (typeof value === "string" && value.includes("{{"));
  if (shape !== "object") return !isUnset(value) && canShow(form, value);
  const tags = tagsOf(form);
  if (tags.length > 0) return tags.every(([key, tag]) => memberOf(value, key) === tag.const);
  return isMap(value) && (form.required ?? []).every((key) => Object.hasOwn(value, key));
}

function tagsOf(form: Schema): [string, Schema][] {
  return Object.entries(form.properties ?? {}).filter(([, each]) => "const" in each);
}

/** What a key holds while it has to be there and nothing is filled in. */
export function blankOf(schema: Schema): unknown {
  const shape = shapeOf(schema);
  return shape === "object" || shape === "map" ? {} : shape === "list" ? [] : "";
}

/** The least value that is of this form, or its example. */
export function startOf(schema: Schema): unknown {
  if (schema.examples?.length) return schema.examples[0];
  if ("const" in schema) return schema.const;
  if (schema.anyOf?.[0]) return startOf(schema.anyOf[0]);
  if (!schema.properties) return blankOf(schema);
  const needed = Object.entries(schema.properties).filter(
    ([key, each]) => "const" in each || schema.required?.includes(key),
  );
  return Object.fromEntries(needed.map(([key, each]) => [key, "const" in each ? each.const : blankOf(each)]));
}

/** `okExitCodes` and `ok_exit_codes` give "Ok exit codes". */
export function inWords(key: string): string {
  const words = key.replace(/(?<=[a-z0-9])(?=[A-Z])|_+/g, " ").trim();
  return words.charAt(0).toUpperCase() + words.slice(1).toLowerCase();
}
