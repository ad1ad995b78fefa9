import type { ComponentType } from "react";
import { createBrowserRouter, Navigate, type RouteObject } from "react-router";

import { basePath } from "../api/workspace";
import { Loading } from "../ui/states";
import { Broken, NotFound, standInFor } from "./faults";
import { Shell } from "./Shell";

/** A new first segment must also be added to the server's list, in `front.py`. */
const screens: Record<string, () => Promise<{ default: ComponentType }>> = {
  runs: () => import("../runs/RunsScreen"),
  "runs/:run": () => import("../run/RunScreen"),
  launch: () => import("../launcher/LauncherScreen"),
  templates: () => import("../templates/TemplatesScreen"),
  "templates/:template": () => import("../templates/TemplateScreen"),
  editor: () => import("../editor/EditorScreen"),
  inbox: () => import("../inbox/InboxScreen"),
  "inbox/plans/:plan": () => import("../inbox/PlanScreen"),
  "inbox/reviews/:review": () => import("../inbox/ReviewScreen"),
  tickets: () => import("../tickets/TicketsScreen"),
  "tickets/:ticket": () => import("../tickets/TicketScreen"),
  spaces: () => import("../spaces/SpacesScreen"),
  "spaces/:space": () => import("../spaces/SpaceScreen"),
  spend: () => import("../spend/SpendScreen"),
};

const children: RouteObject[] = [
  { index: true, element: <Navigate to="/runs" replace /> },
  ...Object.entries(screens).map(([path, load]) => ({
    path,
    lazy: { Component: async () => (await load().catch(standInFor)).default },
  })),
  { path: "*", Component: NotFound },
];

export const router = createBrowserRouter(
  [{ Component: Shell, children: [{ ErrorBoundary: Broken, HydrateFallback: Loading, children }] }],
  { basename: basePath },
);
