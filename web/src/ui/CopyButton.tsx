import { Copy } from "lucide-react";

import { Button } from "./Button";
import { toast } from "./toast";

/** `what` names it, as in "the run's id". A function is called on the click, for text that is costly to make. */
export function CopyButton({ text, what }: { text: string | (() => string); what: string }) {
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(typeof text === "string" ? text : text());
      toast(`Copied ${what}.`);
    } catch {
      toast("The browser allows copying only over HTTPS or from localhost. Select the text instead.", "bad");
    }
  };
  return <Button variant="quiet" isSmall icon={Copy} aria-label={`Copy ${what}`} onClick={() => void copy()} />;
}
