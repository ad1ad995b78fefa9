import { Screen } from "../ui/Screen";

export default function SpaceScreen() {
  return <Screen title="Space">{null}</Screen>;
}
