import { useReactFlow, useViewportStore, type Dimensions } from "@xyflow/react";
import { useEffect, useEffectEvent, useRef, useState } from "react";
import { flushSync } from "react-dom";

import { around, FAR_ZOOM, fits, shows, whole } from "./camera";
import { headHeight, type Box, type Drawing } from "./drawing";

interface Scene {
  drawing: Drawing;
  pane: Dimensions;
  selected: Box | undefined;
  /** Where a drawing that does not fit opens. It is not followed afterwards. */
  opening: Box | undefined;
  /** The statuses may come after the outline, and they decide where it opens. */
  hasStatuses: boolean;
}

export function useCamera({ drawing, pane, selected, opening, hasStatuses }: Scene) {
  const flow = useReactFlow();
  const isFar = useViewportStore(({ transform: [, , zoom] }) => zoom < FAR_ZOOM);
  const [isGoingFar, setIsGoingFar] = useState(false);
  const isMoved = useRef(false);
  const lastWidth = useRef(pane.width);
  const openedFor = useRef<string>(null);

  const reveal = (box: Box) => {
    const [head, viewport] = [{ ...box, height: headHeight(box.step) }, flow.getViewport()];
    if (shows(viewport, head, pane)) return;
    void flow.setViewport(around(head, drawing, pane, viewport.zoom));
  };
  const centre = fits(drawing, pane) ? undefined : (selected ?? opening);
  const openingView = () => (centre ? around(centre, drawing, pane) : whole(drawing, pane));
  const [first] = useState(openingView);
  const open = () => {
    openedFor.current = centre ? `${drawing.direction} ${hasStatuses}` : null;
    void flow.setViewport(openingView());
  };

  const adjust = useEffectEvent(() => {
    const isSettled = !fits(drawing, pane) && openedFor.current === `${drawing.direction} ${hasStatuses}`;
    const widened = pane.width - lastWidth.current;
    lastWidth.current = pane.width;
    if (isMoved.current) return;
    if (!isSettled) open();
    else if (widened) void flow.setViewport({ ...flow.getViewport(), x: flow.getViewport().x + widened / 2 });
  });
  const follow = useEffectEvent(() => selected && reveal(selected));
  const { viewportInitialized: isReady } = flow;
  useEffect(() => {
    if (isReady) adjust();
  }, [isReady, drawing, pane, hasStatuses]);
  useEffect(() => {
    if (isReady) follow();
  }, [isReady, selected?.key, selected?.x, selected?.y, pane.width]);

  return {
    /** Starting there saves drawing another part first. */
    first,
    isFar: isFar || isGoingFar,
    reveal,
    /** From now on the view is the person's, and nothing fits it again. */
    noteMove: () => void (isMoved.current = true),
    /** Before the drawing turns, which leaves no view worth keeping. */
    forgetMove: () => void (isMoved.current = false),
    zoomBy: (factor: number) => {
      isMoved.current = true;
      void flow.zoomTo(flow.getZoom() * factor);
    },
    showAll: () => {
      isMoved.current = !fits(drawing, pane);
      const view = whole(drawing, pane);
      // React Flow learns of new edges after it has rendered, and would first draw all the old ones.
      flushSync(() => setIsGoingFar(view.zoom < FAR_ZOOM));
      void flow.setViewport(view).then(() => setIsGoingFar(false));
    },
    /** At a readable zoom, wherever the view was. */
    goTo: (box: Box) => {
      if (isMoved.current || !fits(drawing, pane)) void flow.setViewport(around(box, drawing, pane));
    },
  };
}
