import { Screen } from "../ui/Screen";

export default function PlanScreen() {
  return <Screen title="Plan">{null}</Screen>;
}
