import { Screen } from "../ui/Screen";

export default function TicketScreen() {
  return <Screen title="Ticket">{null}</Screen>;
}
