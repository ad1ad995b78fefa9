import { MapPinOff, TriangleAlert, WifiOff } from "lucide-react";
import { useEffect } from "react";
import { useRouteError } from "react-router";

import { send } from "../api/client";
import { connection, useConnection } from "../api/connection";
import { Button, LinkButton } from "../ui/Button";
import { Screen } from "../ui/Screen";
import { Empty } from "../ui/states";
import { links } from "./links";

export function NotFound() {
  return (
    <Screen title="Not found">
      <Empty icon={MapPinOff} title="There is nothing at this address">
        <LinkButton to={links.runs()}>Go to the runs</LinkButton>
      </Empty>
    </Screen>
  );
}

/** In the place of a screen whose code could not be fetched, unless the server's absence does not explain that. */
export async function standInFor(error: unknown) {
  if (connection() !== "lost") await send(new Request("/healthz")).catch(() => null);
  if (connection() !== "lost") throw error;
  return { default: AwaitingServer };
}

/** A browser remembers that a module failed to load, so only a reload can fetch it again. */
function AwaitingServer() {
  const isBack = useConnection() !== "lost";
  useEffect(() => {
    if (isBack) location.reload();
  }, [isBack]);
  return (
    <Screen title="Waiting for the server">
      <Empty icon={WifiOff} title="This screen opens once the server is back" />
    </Screen>
  );
}

/** Most often, the screen's code could not be fetched because the server has been upgraded. */
export function Broken() {
  const error = useRouteError();
  return (
    <Screen title="Something went wrong">
      <Empty icon={TriangleAlert} title="This screen cannot be shown">
        <p>The server may have been upgraded since this page was loaded.</p>
        {error instanceof Error && <code>{error.message}</code>}
        <Button onClick={() => location.reload()}>Reload the page</Button>
      </Empty>
    </Screen>
  );
}
