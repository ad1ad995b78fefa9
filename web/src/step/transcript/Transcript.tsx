import { useQuery } from "@tanstack/react-query";
import { MessagesSquare } from "lucide-react";
import { Fragment, useEffect, useLayoutEffect, useRef, useState } from "react";

import { answerOf, api, type Schemas } from "../../api/client";
import { queries } from "../../api/queries";
import { Button } from "../../ui/Button";
import { Empty, Loaded } from "../../ui/states";
import { about, isOpenEnded, pollMs, useChoice, type Subject } from "../subject";
import styles from "./Transcript.module.css";
import { turnsOf } from "./turns";
import { TurnView } from "./TurnView";

type Range = Schemas["TranscriptRange"];

/** So many entries are read before the reader is asked. */
const AT_A_TIME = 500;

/** Each reading adds to the last one. */
function useEntries(subject: Subject) {
  const { runId, path, step } = subject;
  const [most, setMost] = useState(AT_A_TIME);
  const queryKey = ["step", runId, path, "transcript"];
  const query = useQuery({
    queryKey,
    queryFn: async ({ signal }): Promise<Range> => {
      const known = queries.getQueryData<Range>(queryKey);
      if (known?.hasMore && known.items.length >= most) return known;
      const params = about(subject, { offset: known?.end ?? 0, limit: 100 });
      const more = await answerOf(api.GET("/api/v1/runs/{run}/step/transcript", { params, signal }));
      return { ...more, items: [...(known?.items ?? []), ...more.items] };
    },
    gcTime: 0,
    refetchInterval: ({ state: { data } }) => {
      if (data?.hasMore) return data.items.length < most && 1;
      return pollMs(step.status) || (data?.hasEnded === false && 1000);
    },
  });
  const { refetch } = query;
  // A retry can begin and end between two looks at the step.
  useEffect(() => void refetch({ cancelRefetch: false }), [refetch, step.finishedAt]);
  const isHeld = query.data !== undefined && query.data.hasMore && query.data.items.length >= most;
  return { query, showMore: isHeld ? () => setMost(most + AT_A_TIME) : undefined };
}

export function Transcript({ subject }: { subject: Subject }) {
  const { query, showMore } = useEntries(subject);
  const [choice, choose] = useChoice("thread", subject.path);
  const scroller = useRef<HTMLDivElement>(null);
  const isFollowing = useRef(isOpenEnded(subject.step.status));
  const entries = query.data?.items;
  useLayoutEffect(() => {
    if (isFollowing.current) scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  }, [entries]);

  const threads = [...new Set(entries?.map((entry) => entry.thread).filter((each) => typeof each === "string"))];
  const thread = choice === null ? undefined : threads[Number(choice)];
  const turns = turnsOf(entries?.filter((entry) => thread === undefined || entry.thread === thread) ?? []);
  const isRunning = subject.step.status === "running";
  return (
    <>
      {threads.length > 1 && (
        <div role="group" aria-label="Conversations" className={`row ${styles.bar}`}>
          {[undefined, ...threads].map((each, index) => (
            <Button
              key={index}
              isSmall
              aria-pressed={each === thread}
              onClick={() => choose(index ? String(index - 1) : null)}
            >
              {each ?? "All"}
            </Button>
          ))}
        </div>
      )}
      <div
        ref={scroller}
        role="log"
        aria-label="Transcript"
        tabIndex={0}
        className={styles.scroller}
        onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
          isFollowing.current = isRunning && scrollHeight - scrollTop - clientHeight < 24;
        }}
      >
        <Loaded query={query}>
          {() =>
            turns.length === 0 ? (
              <Empty icon={MessagesSquare} title="No conversation">
                {isOpenEnded(subject.step.status)
                  ? "It appears here as it happens."
                  : "None was recorded. The log may say more."}
              </Empty>
            ) : (
              turns.map(({ entry, outcome }, index) => (
                <Fragment key={entry.offset}>
                  {subject.step.attempts > 1 && entry.attempt && entry.attempt !== turns[index - 1]?.entry.attempt && (
                    <h3 className={styles.attempt}>Attempt {entry.attempt}</h3>
                  )}
                  <TurnView
                    entry={entry}
                    outcome={outcome}
                    isUnderWay={isRunning && entry.attempt === subject.step.attempts}
                  />
                </Fragment>
              ))
            )
          }
        </Loaded>
        {showMore && <Button onClick={showMore}>Show more</Button>}
      </div>
    </>
  );
}
