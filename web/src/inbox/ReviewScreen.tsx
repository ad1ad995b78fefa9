import { Screen } from "../ui/Screen";

export default function ReviewScreen() {
  return <Screen title="Review">{null}</Screen>;
}
