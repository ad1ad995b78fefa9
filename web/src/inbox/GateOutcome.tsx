import { useQuery } from "@tanstack/react-query";
import { Ban, CircleCheck, CircleX } from "lucide-react";

import { answerOf, api, type Schemas } from "../api/client";
import { Outcome } from "./Outcome";

export async function readAnswer({ runId, step }: Schemas["Gate"]): Promise<Schemas["GateDecision"] | null> {
  return (await answerOf(api.GET("/api/v1/gates/answer", { params: { query: { run: runId, step } } }))).answer;
}

interface Props {
  gate: Schemas["Gate"];
  isMine: boolean;
  /** This person pressed a button, which has gone with the focus on it. */
  hasTried: boolean;
}

/** Why a gate no longer waits. */
export function GateOutcome({ gate, isMine, hasTried }: Props) {
  const {
    data: answer,
    isPending,
    error,
  } = useQuery({
    queryKey: ["gate answer", gate.runId, gate.step, gate.since],
    queryFn: () => readAnswer(gate),
    staleTime: "static",
  });
  if (isPending) return null;
  if (!answer) {
    return (
      <Outcome icon={Ban} title="No longer waits" takesFocus={hasTried}>
        {error?.message ?? "Nobody answered: it timed out, or its run was stopped."}
      </Outcome>
    );
  }
  const isApproved = answer.decision === "approved";
  return (
    <Outcome
      icon={isApproved ? CircleCheck : CircleX}
      tone={isApproved ? "good" : "bad"}
      title={isMine ? `You ${answer.decision} it` : `Already ${answer.decision} by ${answer.by}`}
      takesFocus={hasTried}
    >
      {isMine ? `Recorded as ${answer.by}.` : answer.reason}
    </Outcome>
  );
}
