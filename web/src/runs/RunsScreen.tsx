import { Activity, Pause, PencilRuler, Play, RefreshCw, SearchX } from "lucide-react";

import { links } from "../shell/links";
import { Badge } from "../ui/Badge";
import { Button, LinkButton } from "../ui/Button";
import { Card } from "../ui/Card";
import { useChoices } from "../ui/choices";
import { Screen } from "../ui/Screen";
import { Empty, Loaded } from "../ui/states";
import { earliest, filterOf, isNarrowed, isoOf, type Run } from "./filters";
import { NO_FILTER, RunFilters } from "./RunFilters";
import { MOST_SHOWN } from "./RunList";
import styles from "./RunsScreen.module.css";
import { RunsTable } from "./RunsTable";
import { useRunList } from "./useRunList";

export default function RunsScreen() {
  const [query, choose] = useChoices();
  const filter = filterOf(query);
  const { runs, rest, isReadingMore, isPaused, error, list, retry } = useRunList(filter);
  const isBackwards = (filter.since ?? -Infinity) > (filter.until ?? Infinity);

  if (runs?.length === 0 && !isNarrowed(filter) && !error && !isPaused) return <FirstUse />;

  const showOlder = (shown: Run[]) => {
    choose({ time: "custom", since: isoOf(earliest(filter)), until: shown.at(-1)?.startedAt ?? "" });
    scrollTo(0, 0);
  };
  const found = (shown: Run[]) => (
    <Card isFlush>
      {shown.length > 0 || rest !== "none" ? (
        <RunsTable runs={shown} />
      ) : (
        <Empty icon={SearchX} title="No run matches">
          <p>{isBackwards ? "The range ends before it begins." : "One that does will appear here by itself."}</p>
          <Button onClick={() => choose(NO_FILTER)}>Show all runs</Button>
        </Empty>
      )}
      {rest !== "none" && (
        <div className={styles.foot}>
          {rest === "beyond" && <span className="soft">A list holds {MOST_SHOWN} runs.</span>}
          <Button isBusy={isReadingMore} onClick={() => (rest === "page" ? void list.readMore() : showOlder(shown))}>
            {rest === "page" ? "Show more" : "Go to older runs"}
          </Button>
        </div>
      )}
    </Card>
  );
  return (
    <Screen
      title="Runs"
      badges={
        isPaused && (
          <Badge tone="warn" icon={Pause}>
            Updates are paused
          </Badge>
        )
      }
      actions={
        <>
          <Button variant="quiet" icon={isPaused ? RefreshCw : Pause} onClick={() => list.pause(!isPaused)}>
            {isPaused ? "Resume updates" : "Pause updates"}
          </Button>
          <LinkButton variant="primary" icon={Play} to={links.launch()}>
            Launch a run
          </LinkButton>
        </>
      }
    >
      <RunFilters filter={filter} choose={choose} runs={runs ?? []} />
      {isBackwards ? found([]) : <Loaded query={{ data: runs, error, refetch: retry }}>{found}</Loaded>}
    </Screen>
  );
}

function FirstUse() {
  return (
    <Screen title="Runs">
      <Card isFlush>
        <Empty icon={Activity} title="No runs yet">
          <p>
            A run is one pass through a template's steps. Each one appears here as it starts, with its time and cost.
          </p>
          <div className={styles.ways}>
            <LinkButton variant="primary" icon={Play} to={links.launch()}>
              Launch a run
            </LinkButton>
            <LinkButton icon={PencilRuler} to={links.editor()}>
              Build a template
            </LinkButton>
          </div>
          <p className="small">
            Or in a terminal, in this workspace: <code>stepwell run FILE</code>
          </p>
        </Empty>
      </Card>
    </Screen>
  );
}
