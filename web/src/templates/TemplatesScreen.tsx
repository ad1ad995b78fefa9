import { Screen } from "../ui/Screen";

export default function TemplatesScreen() {
  return <Screen title="Templates">{null}</Screen>;
}
