import { useSearchParams } from "react-router";

import { Screen } from "../ui/Screen";
import { Tabs } from "../ui/Tabs";
import styles from "./InboxScreen.module.css";
import { PlanList } from "./PlanList";
import { ReviewList } from "./ReviewList";
import { Waiting } from "./Waiting";

const tabs = [
  { id: "waiting", label: "To decide", View: Waiting },
  { id: "plans", label: "All plans", View: PlanList },
  { id: "reviews", label: "All reviews", View: ReviewList },
] as const;

export default function InboxScreen() {
  const [query, setQuery] = useSearchParams();
  const { id, View } = tabs.find((tab) => tab.id === query.get("tab")) ?? tabs[0];
  return (
    <Screen title="Inbox" layout="narrow">
      <Tabs label="Inbox" tabs={[...tabs]} chosen={id} onChoose={(tab) => setQuery({ tab }, { replace: true })}>
        <div className={styles.panel}>
          <View />
        </div>
      </Tabs>
    </Screen>
  );
}
