import { Screen } from "../ui/Screen";

export default function LauncherScreen() {
  return <Screen title="Launcher">{null}</Screen>;
}
