import { Background, ReactFlow, type Dimensions } from "@xyflow/react";
import { ArrowDown, ArrowRight, Maximize, Minus, Plus, Workflow } from "lucide-react";
import { useMemo, useRef, useState, type KeyboardEvent } from "react";

import { Button } from "../ui/Button";
import { Empty } from "../ui/states";
import { fits, MIN_ZOOM } from "./camera";
import type { Box, Drawing, Wire } from "./drawing";
import { elementsOf } from "./elements";
import { FindStep } from "./FindStep";
import { neighbour } from "./neighbours";
import { Overview } from "./Overview";
import styles from "./PipelineGraph.module.css";
import { boxOnPath, whatMatters, type Statuses } from "./progress";
import { isWirable, SceneContext, type Editing } from "./scene";
import { StepEdge } from "./StepEdge";
import { StepNode } from "./StepNode";
import { Threads } from "./Threads";
import { useCamera } from "./useCamera";
import { keyAt, useEditing } from "./useEditing";

const [nodeTypes, edgeTypes] = [{ step: StepNode }, { step: StepEdge }];
const FEWEST_TO_SEARCH = 13;
/** Positions are automatic, and choosing, deleting and the keyboard are handled here. */
const ONLY_A_VIEW = {
  nodesDraggable: false,
  nodesFocusable: false,
  edgesFocusable: false,
  elementsSelectable: false,
  connectOnClick: false,
  disableKeyboardA11y: true,
  zoomOnDoubleClick: false,
  deleteKeyCode: null,
  selectionKeyCode: null,
  multiSelectionKeyCode: null,
  panActivationKeyCode: null,
};

interface Props {
  drawing: Drawing;
  pane: Dimensions;
  statuses: Statuses | undefined;
  selected: string | null;
  onSelect: (path: string | null) => void;
  onTurn: () => void;
  editing: Editing | undefined;
}

export function Canvas({ drawing, pane, statuses, selected: path, onSelect, onTurn, editing }: Props) {
  const boxes = useMemo(() => new Map(drawing.boxes.map((box) => [box.key, box])), [drawing]);
  const wiredRoutes = useMemo(
    () =>
      new Set(drawing.wires.flatMap(({ from, edge }) => (edge.route === null ? [] : [`${from.key}.${edge.route}`]))),
    [drawing],
  );
  const selected = boxOnPath(boxes, path);
  const opening = useMemo(() => whatMatters(drawing, statuses), [drawing, statuses]);
  const camera = useCamera({ drawing, pane, selected, opening, hasStatuses: Boolean(statuses?.size) });
  const { isConnecting, connecting, dropping, ...edits } = useEditing(editing, drawing, boxes);
  const { isFar } = camera;
  const { nodes, edges } = useMemo(() => elementsOf(drawing, isFar), [drawing, isFar]);
  const [cursorKey, setCursorKey] = useState("");
  const cursor = boxes.get(cursorKey) ?? selected ?? opening;
  const surface = useRef<HTMLDivElement>(null);
  const awaitsFocus = useRef<string>(null);

  /** The surface holds the focus until the node has rendered, so that no key is lost. */
  const holdFocus = () => surface.current?.focus({ preventScroll: true });
  const focus = (box: Box) => {
    holdFocus();
    awaitsFocus.current = box.key;
    setCursorKey(box.key);
    camera.reveal(box);
    const button = surface.current?.querySelector<HTMLElement>(`[data-step="${CSS.escape(box.key)}"] > button`);
    if (button) attach(box, button);
  };
  const attach = (box: Box, button: HTMLElement | null) => {
    if (!button || awaitsFocus.current !== box.key) return;
    awaitsFocus.current = null;
    if (document.activeElement === surface.current) button.focus({ preventScroll: true });
  };
  const select = (box: Box) => {
    edits.chooseWire();
    setCursorKey(box.key);
    // In a run, a step within a group has a path of its own only once its child run is known.
    const known = editing ? box.key : statuses?.get(box.key)?.path;
    onSelect(known ?? box.key.split("/")[0] ?? null);
  };

  const onKeyDown = (event: KeyboardEvent) => {
    if (event.altKey || event.ctrlKey || event.metaKey || !cursor) return;
    const focused = boxes.get(keyAt(event.target) ?? "");
    const next = neighbour(drawing, focused ?? cursor, event.key);
    const doomed = focused ?? selected;
    if (next) focus(focused || awaitsFocus.current || !event.key.startsWith("Arrow") ? next : cursor);
    else if (event.key === "+" || event.key === "=") camera.zoomBy(1.25);
    else if (event.key === "-") camera.zoomBy(0.8);
    else if (event.key === "0") camera.showAll();
    else if (event.key === "Escape" && edits.chosenWire) edits.chooseWire();
    else if (event.key === "Escape" && selected) onSelect(null);
    else if (editing && (event.key === "Delete" || event.key === "Backspace")) {
      holdFocus();
      if (edits.chosenWire) edits.removeWire(edits.chosenWire);
      else if (doomed && isWirable(doomed)) editing.onRemove(doomed.key);
    } else return;
    event.preventDefault();
  };

  const isBig = !fits(drawing, pane);
  const isTangled = drawing.wires.length > Math.max(60, 1.5 * drawing.boxes.length);
  const scene = {
    ...edits,
    direction: drawing.direction,
    isEditing: editing !== undefined,
    wiredRoutes,
    isFar,
    problems: editing?.problems,
    statuses,
    selected,
    cursor,
    select,
    attach,
    chooseWire: (wire: Wire) => {
      if (!surface.current?.contains(document.activeElement)) holdFocus();
      edits.chooseWire(wire);
    },
    removeWire: (wire: Wire) => {
      holdFocus();
      edits.removeWire(wire);
    },
  };

  return (
    <SceneContext value={scene}>
      {drawing.boxes.length >= FEWEST_TO_SEARCH && isBig && (
        <FindStep
          boxes={drawing.boxes}
          statuses={statuses}
          onFind={(box) => {
            camera.goTo(box);
            select(box);
            focus(box);
          }}
        />
      )}
      <div
        ref={surface}
        role="group"
        aria-label="Graph"
        aria-description="The arrow keys move between steps, and Enter opens one."
        tabIndex={0}
        className={styles.surface}
        data-tangled={isTangled || undefined}
        data-connecting={isConnecting || undefined}
        onKeyDown={onKeyDown}
        {...dropping}
      >
        <ReactFlow
          aria-label="Steps and edges"
          nodes={nodes}
          edges={edges}
          nodeTypes={nodeTypes}
          edgeTypes={edgeTypes}
          {...ONLY_A_VIEW}
          {...connecting}
          onlyRenderVisibleElements
          panOnScroll
          panOnScrollSpeed={1}
          defaultViewport={camera.first}
          minZoom={MIN_ZOOM}
          maxZoom={1.75}
          zIndexMode="manual"
          attributionPosition="bottom-left"
          paneDragThreshold={3}
          onMove={(event) => event && camera.noteMove()}
          // Without a listener, React Flow lets the pointer pass through nodes.
          onNodeClick={() => undefined}
          onPaneClick={() => (edits.chosenWire ? edits.chooseWire() : selected && onSelect(null))}
        >
          {isFar ? (
            <Threads drawing={drawing} statuses={statuses} />
          ) : (
            <Background gap={20} size={1.25} color="var(--line-strong)" className={styles.dots} />
          )}
          {isBig && pane.width > 480 && pane.height > 360 && <Overview statuses={statuses} onMove={camera.noteMove} />}
        </ReactFlow>
        {drawing.boxes.length === 0 && (
          <div className={styles.empty}>
            <Empty icon={Workflow} title="No steps yet">
              {editing && "Drag one here from the palette, or type it in the file."}
            </Empty>
          </div>
        )}
      </div>
      <div role="group" aria-label="View" className={styles.tools} hidden={drawing.boxes.length === 0}>
        <Button isSmall variant="quiet" icon={Minus} aria-label="Zoom out" onClick={() => camera.zoomBy(0.8)} />
        <Button isSmall variant="quiet" icon={Plus} aria-label="Zoom in" onClick={() => camera.zoomBy(1.25)} />
        <Button isSmall variant="quiet" icon={Maximize} aria-label="Fit the graph" onClick={camera.showAll} />
        <Button
          isSmall
          variant="quiet"
          icon={drawing.direction === "down" ? ArrowRight : ArrowDown}
          aria-label={drawing.direction === "down" ? "Draw from left to right" : "Draw from top to bottom"}
          onClick={() => {
            camera.forgetMove();
            onTurn();
          }}
        />
      </div>
    </SceneContext>
  );
}
