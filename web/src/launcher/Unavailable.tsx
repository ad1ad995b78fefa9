import { useQuery } from "@tanstack/react-query";
import { CircleOff } from "lucide-react";

import { api, everyPage } from "../api/client";
import { POLL_MS } from "../api/queries";
import { links } from "../shell/links";
import { LinkButton } from "../ui/Button";
import { Card } from "../ui/Card";
import { Empty, Loaded } from "../ui/states";

async function whyNot(id: string) {
  const templates = await everyPage((cursor) => api.GET("/api/v1/templates", { params: { query: { cursor } } }));
  const stored = templates.find((each) => each.id === id);
  if (!stored) return { why: "No stored template has this id.", fix: "See the templates", to: links.templates() };
  const triggers = await everyPage((cursor) =>
    api.GET("/api/v1/triggers", { params: { query: { template: id, cursor } } }),
  );
  if (!triggers.some((each) => each.eventType === "manual")) {
    const why = "It has no manual trigger, so only its other triggers and other templates start it.";
    return { why, fix: "Add one in the editor", to: links.editor(id) };
  }
  const why = stored.isEnabled ? "Its manual trigger is switched off." : "It is switched off.";
  return { why, fix: "Open the template to switch it on", to: links.template(id) };
}

/** For a template that is not among those that a person may start. */
export function Unavailable({ id }: { id: string }) {
  const reason = useQuery({
    queryKey: ["launcher", "whyNot", id],
    queryFn: () => whyNot(id),
    refetchInterval: POLL_MS,
  });
  return (
    <Card>
      <Loaded query={reason}>
        {({ why, fix, to }) => (
          <Empty icon={CircleOff} title={`${id} cannot be started`}>
            <p>{why}</p>
            <LinkButton to={to}>{fix}</LinkButton>
          </Empty>
        )}
      </Loaded>
    </Card>
  );
}
