import type { UseQueryResult } from "@tanstack/react-query";
import { Check, RotateCw } from "lucide-react";

import type { Schemas } from "../api/client";
import { counted } from "../ui/format";
import { ErrorNote, Loading } from "../ui/states";
import styles from "./ForkDialog.module.css";

const MOST_LISTED = 200;

export function ForkPreview({ preview }: { preview: UseQueryResult<Schemas["ForkPreview"]> }) {
  if (preview.error) return <ErrorNote error={preview.error} />;
  if (!preview.data) return <Loading />;
  const { runsAgain, takenOver, spaceIds } = preview.data;
  return (
    <>
      <Steps title="Runs again" icon={RotateCw} steps={runsAgain} />
      <Steps title="Kept" icon={Check} steps={takenOver.map((step) => ({ step, reason: "" }))} />
      {spaceIds.length > 0 && (
        <p className="soft small">
          The fork gets a copy of {counted(spaceIds.length, "space")}, with the files as they are now.
        </p>
      )}
    </>
  );
}

function Steps({ title, icon: Icon, steps }: { title: string; icon: typeof Check; steps: Schemas["Rerun"][] }) {
  return (
    <div className={styles.steps}>
      <h3>
        {title} <span className="soft">{steps.length.toLocaleString("en")}</span>
      </h3>
      {steps.length === 0 && <p className="soft">Nothing.</p>}
      <ul aria-label={title}>
        {steps.slice(0, MOST_LISTED).map(({ step, reason }) => (
          <li key={step}>
            <Icon aria-hidden />
            <span>
              {step} <span className="soft">{reason}</span>
            </span>
          </li>
        ))}
      </ul>
      {steps.length > MOST_LISTED && (
        <p className="soft">and {(steps.length - MOST_LISTED).toLocaleString("en")} more</p>
      )}
    </div>
  );
}
