const GATE = /step "([^"]+)" waits: a person is to approve or reject: /g;

/** A row has little room, and the words around a gate's question would fill it. */
export function brief(reason: string): string {
  return reason.replace(GATE, "$1 asks: ");
}
