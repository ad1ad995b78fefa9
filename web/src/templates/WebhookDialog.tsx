import { RefreshCw } from "lucide-react";
import { useState, type ReactNode } from "react";

import { api, type Schemas } from "../api/client";
import { useAction } from "../api/queries";
import { ActionDialog } from "../ui/ActionDialog";
import { Button } from "../ui/Button";
import { Callout } from "../ui/Callout";
import { CopyButton } from "../ui/CopyButton";
import { Dialog } from "../ui/Dialog";
import type { Trigger } from "./data";
import { curlExample } from "./delivery";
import styles from "./Triggers.module.css";

interface Props {
  trigger: Trigger;
  template: Schemas["Template"];
  onClose: () => void;
}

export function WebhookDialog({ trigger, template, onClose }: Props) {
  const [isConfirming, setIsConfirming] = useState(false);
  const rotate = useAction(
    () =>
      api.POST("/api/v1/templates/{template}/triggers/webhook/rotate", { params: { path: { template: template.id } } }),
    () => setIsConfirming(false),
  );
  const declared = (template.definition.inputs ?? []) as Schemas["InputDefinition"][];
  return (
    <>
      <Dialog
        title="Webhook"
        isWide
        closeLabel="Close"
        onClose={onClose}
        actions={
          <Button variant="danger" icon={RefreshCw} onClick={() => setIsConfirming(true)}>
            Rotate the token
          </Button>
        }
      >
        {rotate.isSuccess && (
          <Callout tone="good" role="status">
            The token is new. Give the sender this URL{!trigger.secretEnv && " and this secret"}.
          </Callout>
        )}
        {!trigger.enabled && <Callout tone="warn">The trigger is off, so this URL answers 404.</Callout>}
        {!template.isEnabled && <Callout tone="warn">The template is off, so a delivery starts nothing.</Callout>}
        <Snippet title="URL" what="the URL" text={trigger.url ?? ""}>
          {trigger.secretEnv ? (
            <>
              Deliveries are signed with the secret in the server's <code>{trigger.secretEnv}</code>. The example needs
              it in your shell's environment too.
            </>
          ) : (
            "It ends in the secret, so whoever has it can start runs."
          )}
        </Snippet>
        {!trigger.secretEnv && (
          <Snippet title="Secret" what="the secret" text={trigger.token ?? ""}>
            The sender signs each body with it, as GitHub and Gitea do.
          </Snippet>
        )}
        <Snippet title="Example" what="the example" text={curlExample(trigger, declared)}>
          This starts a real run. Put your own values in the body.
        </Snippet>
      </Dialog>
      {isConfirming && (
        <ActionDialog
          title="Rotate the token?"
          verb="Rotate"
          action={rotate}
          isDanger
          onClose={() => setIsConfirming(false)}
        >
          <p>The present URL stops working at once. Deliveries are refused until each sender has the new one.</p>
        </ActionDialog>
      )}
    </>
  );
}

function Snippet({ title, what, text, children }: { title: string; what: string; text: string; children: ReactNode }) {
  return (
    <div role="group" aria-label={title}>
      <h3>{title}</h3>
      <div className={styles.snippet}>
        <pre>{text}</pre>
        <CopyButton text={text} what={what} />
      </div>
      <p className="soft small">{children}</p>
    </div>
  );
}
