import { useEffect, useEffectEvent } from "react";

/** Saving works everywhere on the screen. Undo works wherever no field has an undo of its own. */
export function useShortcuts(actions: { save: () => void; undo: () => void; redo: () => void }): void {
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    if (!(event.ctrlKey || event.metaKey) || event.altKey || event.defaultPrevented) return;
    const key = event.key.toLowerCase();
    const focused = document.activeElement;
    const isInField = focused instanceof HTMLInputElement || focused instanceof HTMLTextAreaElement;
    if (key !== "s" && (isInField || (key !== "z" && key !== "y"))) return;
    event.preventDefault();
    if (document.querySelector("dialog[open]")) return;
    if (key !== "s") {
      (key === "y" || event.shiftKey ? actions.redo : actions.undo)();
      return;
    }
    // Some fields hand over their text only when they are left.
    if (isInField) {
      focused.blur();
      focused.focus();
    }
    actions.save();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent) => onKeyDown(event);
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);
}
