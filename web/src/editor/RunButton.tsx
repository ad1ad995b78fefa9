import { useMutation } from "@tanstack/react-query";
import { Play } from "lucide-react";
import { useNavigate } from "react-router";

import { api, everyPage } from "../api/client";
import { links } from "../shell/links";
import { Button, LinkButton } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { toast } from "../ui/toast";
import type { Edits } from "./edits";
import { listed, valueAt } from "./yaml/values";

interface Props {
  id: string;
  template: unknown;
  edits: Edits;
  isChanged: boolean;
  save: () => Promise<boolean>;
}

/** Saves, and opens the launcher. That lists only templates with a manual trigger, which is the default. */
export function RunButton({ id, template, edits, isChanged, save }: Props) {
  const navigate = useNavigate();
  const prepare = useMutation({
    mutationFn: async () => {
      if (!(await save())) return "unsaved";
      const launchable = await everyPage((cursor) => api.GET("/api/v1/launcher", { params: { query: { cursor } } }));
      return launchable.some((each) => each.id === id) ? "ready" : "barred";
    },
    onError: (error) => toast(error.message, "bad"),
  });
  const run = () =>
    prepare.mutate(undefined, { onSuccess: (state) => void (state === "ready" && navigate(links.launch(id))) });

  const triggers = valueAt(template, ["triggers"]);
  const isManual = (trigger: unknown) => (valueAt(trigger, ["event"]) ?? trigger) === "manual";
  const lacksManual = triggers !== undefined && !listed(triggers).some(isManual);
  const addManual = () => {
    prepare.reset();
    if (edits.setInTemplate(["triggers"], [...listed(triggers), "manual"])) run();
  };
  return (
    <>
      <Button icon={Play} isBusy={prepare.isPending} onClick={run}>
        {isChanged ? "Save and run" : "Run"}
      </Button>
      {prepare.data === "barred" && (
        <Dialog
          title="It cannot be started by hand"
          onClose={prepare.reset}
          actions={
            lacksManual ? (
              <Button variant="primary" onClick={addManual}>
                Add a manual trigger
              </Button>
            ) : (
              <LinkButton variant="primary" to={links.template(id)}>
                Go to its switches
              </LinkButton>
            )
          }
        >
          <p>
            The template is saved.{" "}
            {lacksManual ? "None of its triggers is manual." : "It is switched off, or its manual trigger is."}
          </p>
        </Dialog>
      )}
    </>
  );
}
