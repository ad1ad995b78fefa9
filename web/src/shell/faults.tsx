import { MapPinOff, TriangleAlert } from "lucide-react";
import { useRouteError } from "react-router";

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

/** Most often, the screen's code could not be fetched: the server is away, or has been upgraded. */
export function Broken() {
  const error = useRouteError();
  return (
    <Screen title="Something went wrong">
      <Empty icon={TriangleAlert} title="This screen cannot be shown">
        <p>The server may be away, or may have been upgraded since this page was loaded.</p>
        {error instanceof Error && <code>{error.message}</code>}
        <Button onClick={() => location.reload()}>Reload the page</Button>
      </Empty>
    </Screen>
  );
}
