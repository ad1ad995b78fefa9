import { Screen } from "../ui/Screen";

export default function TicketsScreen() {
  return <Screen title="Tickets">{null}</Screen>;
}
