import { useSyncExternalStore } from "react";

export type Connection = "connected" | "lost" | "signedOut";

const PROBE_EVERY_MS = 1000;
const PROBE_PATIENCE_MS = 5000;

let current: Connection = "connected";
const listeners = new Set<() => void>();

export function connection(): Connection {
  return current;
}

export function onConnectionChange(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function useConnection(): Connection {
  return useSyncExternalStore(onConnectionChange, connection);
}

export function setConnection(next: Connection): void {
  if (next === current) return;
  current = next;
  if (next === "lost") void waitForServer();
  for (const listener of listeners) listener();
}

async function waitForServer(): Promise<void> {
  while (connection() === "lost") {
    await new Promise((resolve) => setTimeout(resolve, PROBE_EVERY_MS));
    const answer = await fetch("/healthz", { signal: AbortSignal.timeout(PROBE_PATIENCE_MS) }).catch(() => null);
    if (answer?.ok && connection() === "lost") setConnection("connected");
  }
}
