import { Switch } from "../ui/Field";
import { toastingErrors, useTemplateSwitch, type Listed } from "./data";

export function TemplateSwitch({ template }: { template: Listed }) {
  const change = useTemplateSwitch(template.id);
  return (
    <Switch
      label={`Template ${template.id}`}
      isOn={template.isEnabled}
      onChange={(isOn) => change.mutate(isOn, toastingErrors)}
    />
  );
}
