import { Screen } from "../ui/Screen";

export default function SpendScreen() {
  return <Screen title="Spend">{null}</Screen>;
}
