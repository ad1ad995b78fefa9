import { Screen } from "../ui/Screen";

export default function TemplateScreen() {
  return <Screen title="Template">{null}</Screen>;
}
