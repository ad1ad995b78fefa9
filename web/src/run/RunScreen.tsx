import { Screen } from "../ui/Screen";

export default function RunScreen() {
  return <Screen title="Run">{null}</Screen>;
}
