import { Screen } from "../ui/Screen";

export default function EditorScreen() {
  return <Screen title="Editor">{null}</Screen>;
}
