import { useEffect, useRef, type ComponentProps } from "react";
import { useSearchParams } from "react-router";

export type Choose = (changes: Record<string, string | string[] | undefined>) => void;

/** What is chosen on a screen, kept in the address's query. An empty or undefined value removes its name. */
export function useChoices(): [URLSearchParams, Choose] {
  const [query, setQuery] = useSearchParams();
  const choose: Choose = (changes) => {
    // The address may be ahead of what has been rendered.
    const next = new URLSearchParams(location.search);
    for (const [name, values] of Object.entries(changes)) {
      next.delete(name);
      for (const value of [values].flat()) if (value) next.append(name, value);
    }
    setQuery(next, { replace: true, preventScrollReset: true });
  };
  return [query, choose];
}

/** An input whose value is in the address. That follows a moment late, so it must not overwrite what is being typed. */
export function ChoiceInput({ value, ...rest }: ComponentProps<"input"> & { value: string }) {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    if (input.current && input.current !== document.activeElement) input.current.value = value;
  }, [value]);
  return <input ref={input} {...rest} />;
}
