import { Screen } from "../ui/Screen";

export default function RunsScreen() {
  return <Screen title="Runs">{null}</Screen>;
}
