import { toast } from "../ui/toast";
import { STEP_ORDER, TEMPLATE_ORDER, withValueInOrder } from "./ordering";
import { renameStep } from "./renaming";
import { addStep, connect, disconnect, isExport, pathOf, removeStep, stepNamed } from "./steps";
import type { Source } from "./text/Source";
import { rewrite } from "./yaml/rewrite";
import { Refusal, withValue, type Keys, type Path } from "./yaml/values";

export const EXPORT_IS_TEXT_ONLY = "This is a Control Center export, which has keys of its own. Edit it as text.";

export type Edits = ReturnType<typeof editsOf>;

/** What the graph and the forms can do to the text. Each gives whether it was done, and says why if not. */
export function editsOf(source: Source) {
  const edit = (change: (template: Keys) => unknown, field?: string): boolean => {
    try {
      const text = rewrite(source.snapshot().text, (template) => {
        if (isExport(template)) throw new Refusal(EXPORT_IS_TEXT_ONLY);
        return change(template);
      });
      source.edit(text, field);
      return true;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      toast(error.message, "bad");
      return false;
    }
  };
  return {
    add(entry: { id: string; keys: Keys }, after: string | null): boolean {
      let name = "";
      const isDone = edit((template) => {
        const added = addStep(template, entry, after);
        name = added.name;
        return added.template;
      });
      if (isDone) source.select(name);
      return isDone;
    },
    remove: (name: string): boolean => {
      const isDone = edit((template) => removeStep(template, name));
      if (isDone) toast(`Removed "${name}". Undo brings it back.`);
      return isDone;
    },
    connect: (from: string, to: string, route?: string) => edit((template) => connect(template, from, to, route)),
    disconnect: (from: string, to: string, route?: string) => edit((template) => disconnect(template, from, to, route)),
    setInTemplate: (path: Path, value: unknown) =>
      edit((template) => withValueInOrder(template, path, value, TEMPLATE_ORDER), path.join()),
    setInStep(name: string, path: Path, value: unknown): boolean {
      if (path.join() !== "id") {
        const change = (template: Keys) => {
          const step = stepNamed(template, name);
          return withValue(template, pathOf(step), withValueInOrder(step.keys, path, value, STEP_ORDER));
        };
        return edit(change, [name, ...path].join());
      }
      const id = typeof value === "string" ? value : "";
      const isDone = edit((template) => renameStep(template, name, id));
      if (isDone) source.select(name.replace(/[^/]*$/, id));
      return isDone;
    },
  };
}
