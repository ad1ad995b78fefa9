import { useSyncExternalStore } from "react";

const listeners = new Set<() => void>();

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Text that this browser keeps between visits, such as the theme or a person's name. All who use it share it. */
export function useRemembered(name: string, otherwise: string): [string, (value: string) => void] {
  const key = `stepwell.${name}`;
  const remember = (next: string) => {
    localStorage.setItem(key, next);
    for (const listener of listeners) listener();
  };
  return [useSyncExternalStore(subscribe, () => localStorage.getItem(key) ?? otherwise), remember];
}
