import { Screen } from "../ui/Screen";

export default function InboxScreen() {
  return <Screen title="Inbox">{null}</Screen>;
}
