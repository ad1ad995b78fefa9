import { useState } from "react";

/** The same for as long as `subject` is. So a request whose answer was lost can be sent again, and makes one thing. */
export function useIdempotencyKey(subject: unknown): string {
  const [held, setHeld] = useState(() => ({ subject, key: randomKey() }));
  if (held.subject !== subject) setHeld({ subject, key: randomKey() });
  return held.key;
}

/** `crypto.randomUUID` is missing over plain HTTP. */
function randomKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}
