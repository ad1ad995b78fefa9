import { useState } from "react";

/** Text that this browser keeps between visits, such as the theme or a person's name. */
export function useRemembered(name: string, otherwise: string): [string, (value: string) => void] {
  const key = `stepwell.${name}`;
  const [value, setValue] = useState(() => localStorage.getItem(key) ?? otherwise);
  const remember = (next: string) => {
    localStorage.setItem(key, next);
    setValue(next);
  };
  return [value, remember];
}
