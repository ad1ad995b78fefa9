import { Screen } from "../ui/Screen";

export default function SpacesScreen() {
  return <Screen title="Spaces">{null}</Screen>;
}
