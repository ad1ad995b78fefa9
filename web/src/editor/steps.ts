/** What the graph and the forms do to a template's value. A step is named by its path, such as `fix/test`. */

import type { Schemas } from "../api/client";
import { STEP_ORDER, withValueInOrder } from "./ordering";
import { isKeys, listed, Refusal, valueAt, withValue, type Keys, type Path } from "./yaml/values";

export interface Step {
  name: string;
  id: string;
  keys: Keys;
  /** The list that holds it. */
  list: Path;
  index: number;
  /** The groups around it, outermost first. */
  groups: Step[];
}

export function stepsOf(template: unknown): Step[] {
  const within = (list: Path, prefix: string, groups: Step[]): Step[] =>
    listed(valueAt(template, list)).flatMap((keys, index) => {
      if (!isKeys(keys) || typeof keys.id !== "string") return [];
      const step = { name: prefix + keys.id, id: keys.id, keys, list, index, groups };
      return [step, ...within([...pathOf(step), "steps"], `${step.name}/`, [...groups, step])];
    });
  return [...within(["steps"], "", []), ...within(["finally"], "finally/", [])];
}

export function pathOf(step: Step): Path {
  return [...step.list, step.index];
}

export function isExport(template: unknown): boolean {
  return isKeys(template) && "export_schema" in template;
}

export function stepNamed(template: Keys, name: string): Step {
  const found = stepsOf(template).filter((each) => each.name === name);
  if (found.length > 1) throw new Refusal(`Several steps have the id "${name}". Give each its own in the text.`);
  if (!found[0]) throw new Refusal(`The text has no step "${name}".`);
  return found[0];
}

/** The steps of its own list, itself included. */
export function siblingsOf(template: unknown, step: Step): Step[] {
  return stepsOf(template).filter((each) => each.list.join() === step.list.join());
}

function edgesOf(keys: Keys): string[] {
  return listed(keys.after).map(String);
}

function sourceOf(edge: string): string {
  return edge.replace(/\..*/s, "");
}

/** A list stays a list, and a new `after` follows the id. */
function withEdges(keys: Keys, edges: string[]): Keys {
  const after = edges.length > 1 || (edges.length === 1 && Array.isArray(keys.after)) ? edges : edges[0];
  return withValueInOrder(keys, ["after"], after, STEP_ORDER);
}

/** Gives each edge from `step`, with all the edges of the step that has it, to `change`, which drops it by giving nothing. */
export function withEdgesFrom(
  template: Keys,
  step: Step,
  change: (edge: string, all: string[]) => string[],
): unknown[] {
  return listed(valueAt(template, step.list)).map((keys) => {
    if (!isKeys(keys) || !edgesOf(keys).some((edge) => sourceOf(edge) === step.id)) return keys;
    const edges = edgesOf(keys).flatMap((edge, _, all) => (sourceOf(edge) === step.id ? change(edge, all) : [edge]));
    return withEdges(keys, [...new Set(edges)]);
  });
}

/** What a step could wait for: the others of its list, and the routes that they are known to have. */
export function edgesOnOffer(template: unknown, step: Step, outline: Schemas["OutlineGraph"] | undefined): string[] {
  let drawn = outline?.steps;
  for (const id of step.name.split("/").slice(0, -1)) drawn = drawn?.find((each) => each.id === id)?.group?.steps;
  const routes = new Map(drawn?.map((each) => [each.id, each.routes]));
  return siblingsOf(template, step)
    .filter(({ id, keys }) => id !== step.id && keys.kind !== "terminal")
    .flatMap(({ id }) => [id, ...(routes.get(id) ?? []).map((route) => `${id}.${route}`)]);
}

export function isEmptyGroup({ keys }: Step): boolean {
  return "steps" in keys && listed(keys.steps).length === 0;
}

/** After an `if`, a plain edge would run whatever the answer. So it takes the route that leads nowhere yet. */
function nextEdgeFrom(template: Keys, step: Step): string {
  if (!("if" in step.keys)) return step.id;
  const used = siblingsOf(template, step).flatMap((each) => edgesOf(each.keys));
  return [`${step.id}.true`, `${step.id}.false`].find((edge) => !used.includes(edge)) ?? `${step.id}.true`;
}

/** Its id is not yet that of any step or input, nor a key that a step writes. */
export function addStep(template: Keys, entry: { id: string; keys: Keys }, after: string | null) {
  const inputs = listed(template.inputs).map((each) => valueAt(each, ["key"]));
  const taken = new Set([...inputs, ...stepsOf(template).flatMap((each) => [each.id, each.keys.outputKey])]);
  let id = entry.id;
  for (let number = 2; taken.has(id); number++) id = `${entry.id}${number}`;

  const before = after === null ? null : stepNamed(template, after);
  if (before && isEmptyGroup(before)) {
    const filled = withValue(template, [...pathOf(before), "steps"], [{ id, ...entry.keys }]);
    return { template: filled, name: `${before.name}/${id}` };
  }
  const follows = before && entry.keys.kind !== "trigger" && before.keys.kind !== "terminal";
  const keys = withEdges({ id, ...entry.keys }, follows ? [nextEdgeFrom(template, before)] : []);
  const list = before?.list ?? ["steps"];
  const steps = listed(valueAt(template, list));
  return {
    template: withValue(template, list, steps.toSpliced(before ? before.index + 1 : steps.length, 0, keys)),
    name: (before?.name.slice(0, -before.id.length) ?? "") + id,
  };
}

/** A step that waited for it alone takes over its edges, or it would run at the start. */
export function removeStep(template: Keys, name: string): unknown {
  const step = stepNamed(template, name);
  const rest = withEdgesFrom(template, step, (_, edges) =>
    edges.every((edge) => sourceOf(edge) === step.id) ? edgesOf(step.keys) : [],
  ).toSpliced(step.index, 1);
  return withValue(template, step.list, rest.length === 0 && step.list.join() === "finally" ? undefined : rest);
}

/** The steps that wait for one of its routes, and would lose that condition with it. A gate's plain edge is a route. */
export function routedBy(template: unknown, step: Step): Step[] {
  const isRouted = (edge: string) =>
    sourceOf(edge) === step.id && (edge !== step.id || step.keys.bodyKey === "human.gate");
  return siblingsOf(template, step).filter((each) => edgesOf(each.keys).some(isRouted));
}

export function connect(template: Keys, from: string, to: string, route?: string | null): unknown {
  const [source, target] = [stepNamed(template, from), stepNamed(template, to)];
  if (source.list.join() !== target.list.join()) {
    throw new Refusal("A step can wait only for steps of its own group. Connect the group instead.");
  }
  if (target.keys.kind === "trigger") throw new Refusal(`"${target.id}" is a start, so it waits for no step.`);
  const byId = new Map(siblingsOf(template, source).map((each) => [each.id, each.keys]));
  const ancestors = new Set([source.id]);
  for (const id of ancestors) for (const edge of edgesOf(byId.get(id) ?? {})) ancestors.add(sourceOf(edge));
  if (ancestors.has(target.id)) throw new Refusal("That would make a cycle. To run steps again, use repeat.");

  const [edge, edges] = [route ? `${source.id}.${route}` : source.id, edgesOf(target.keys)];
  return edges.includes(edge)
    ? template
    : withValue(template, pathOf(target), withEdges(target.keys, [...edges, edge]));
}

export function disconnect(template: Keys, from: string, to: string, route?: string | null): unknown {
  const [source, target] = [stepNamed(template, from), stepNamed(template, to)];
  const edges = edgesOf(target.keys);
  // A plain edge from a gate is drawn as its route `approved`.
  const edge = [route ? `${source.id}.${route}` : source.id, source.id].find((each) => edges.includes(each));
  if (edge === undefined) throw new Refusal(`"${target.id}" has no such edge in its after.`);
  return withValue(
    template,
    pathOf(target),
    withEdges(
      target.keys,
      edges.filter((each) => each !== edge),
    ),
  );
}
