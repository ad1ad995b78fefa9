import type { OnConnectEnd } from "@xyflow/react";
import { useState, type DragEvent } from "react";

import type { Box, Drawing, Wire } from "./drawing";
import { isWirable, type Editing } from "./scene";

const ENTRY = "application/x-stepwell-entry";

/** The key of the box that an element is part of. */
export function keyAt(element: EventTarget | null): string | undefined {
  return element instanceof Element ? element.closest<HTMLElement>("[data-step]")?.dataset.step : undefined;
}

/** Turns drags and drops into reports. Without `editing`, there are none. */
export function useEditing(editing: Editing | undefined, { wires }: Drawing, boxes: ReadonlyMap<string, Box>) {
  const [chosenKey, setChosenKey] = useState<string>();
  const [dropKey, setDropKey] = useState<string>();
  const [isConnecting, setConnecting] = useState(false);

  /** Seen from a step outside its group, a step stands for the group. */
  const wirable = (key: string | undefined, from?: Box) => {
    const box = boxes.get(key?.split("/", from && from.depth + 1).join("/") ?? "");
    return box && isWirable(box) ? box : undefined;
  };

  const onConnectEnd: OnConnectEnd = (event, { fromNode, fromHandle, toNode }) => {
    setConnecting(false);
    const pointer = "changedTouches" in event ? event.changedTouches[0] : event;
    const under = pointer && keyAt(document.elementFromPoint(pointer.clientX, pointer.clientY));
    const from = wirable(fromNode?.id);
    const [to, route] = [wirable(under ?? toNode?.id, from), fromHandle?.id ?? undefined];
    if (!from || !to || from === to || to.step.kind === "trigger") return;
    const isThere = ({ edge, ...ends }: Wire) =>
      ends.from === from && ends.to === to && edge.after !== null && (edge.route ?? undefined) === route;
    if (!wires.some(isThere)) editing?.onConnect(from.key, to.key, route);
  };

  const carriesEntry = (event: DragEvent) => editing !== undefined && event.dataTransfer.types.includes(ENTRY);
  return {
    isConnecting,
    chosenWire: editing && chosenKey !== undefined ? wires.find(({ key }) => key === chosenKey) : undefined,
    chooseWire: (wire?: Wire) => setChosenKey(wire?.key),
    removeWire: ({ from, to, edge: { source, after } }: Wire) => {
      setChosenKey(undefined);
      editing?.onDisconnect(from.key, to.key, after === source ? undefined : after?.slice(source.length + 1));
    },
    dropTarget: wirable(dropKey),
    connecting: { onConnectStart: () => setConnecting(true), onConnectEnd },
    dropping: {
      onDragOver: (event: DragEvent) => {
        if (!carriesEntry(event)) return;
        event.preventDefault();
        setDropKey(keyAt(event.target));
      },
      onDragLeave: () => setDropKey(undefined),
      onDrop: (event: DragEvent) => {
        if (!carriesEntry(event)) return;
        event.preventDefault();
        setDropKey(undefined);
        editing?.onDrop(event.dataTransfer.getData(ENTRY), wirable(keyAt(event.target))?.key ?? null);
      },
    },
  };
}
