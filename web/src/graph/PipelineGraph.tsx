import type { Schemas } from "../api/client";
import { StatusIcon } from "../ui/Badge";
import { Button } from "../ui/Button";

export interface Editing {
  onConnect: (from: string, to: string, route?: string) => void;
  onDisconnect: (from: string, to: string, route?: string) => void;
  onRemove: (stepId: string) => void;
  onDrop: (entryJson: string, afterStepId: string | null) => void;
  problems: ReadonlyMap<string, "error" | "warning">;
}

interface Props {
  outline: Schemas["Outline"];
  steps?: ReadonlyMap<string, Schemas["LiveStep"]>;
  selected: string | null;
  onSelect: (path: string | null) => void;
  editing?: Editing;
}

export function PipelineGraph({ outline, steps, selected, onSelect }: Props) {
  return (
    <div role="group" aria-label="Graph" className="row">
      {outline.steps.map(({ id }) => {
        const live = steps?.get(id);
        return (
          <Button key={id} aria-pressed={id === selected} onClick={() => onSelect(id)}>
            {id} {live && <StatusIcon status={live.status} />}
          </Button>
        );
      })}
    </div>
  );
}
