import { Button } from "../ui/Button";

export interface PaletteEntry {
  id: string;
  keys: Record<string, unknown>;
}

export function Palette({ onAdd }: { onAdd: (entry: PaletteEntry) => void }) {
  return <Button onClick={() => onAdd({ id: "script", keys: { script: "" } })}>Script</Button>;
}
