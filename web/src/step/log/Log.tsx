import { ArrowDownToLine, ArrowUpToLine, Download, ScrollText } from "lucide-react";
import { useEffect, useRef, useState, type KeyboardEvent } from "react";
import { flushSync } from "react-dom";

import { answerOf, api } from "../../api/client";
import { useConnection } from "../../api/connection";
import { apiUrl } from "../../api/workspace";
import { Button, LinkButton } from "../../ui/Button";
import { bytes } from "../../ui/format";
import { Empty, ErrorNote, Loading } from "../../ui/states";
import { about, isOpenEnded, type Subject } from "../subject";
import { Blocks } from "./Blocks";
import { CHUNK_BYTES } from "./chunks";
import { Find } from "./Find";
import styles from "./Log.module.css";
import { Reel, type Place, type Showing } from "./reel";

export function Log({ subject }: { subject: Subject }) {
  if (subject.step.logSize > 0) return <WrittenLog subject={subject} />;
  const isToCome = isOpenEnded(subject.step.status);
  return (
    <Empty icon={ScrollText} title={isToCome ? "Nothing logged yet" : "Nothing logged"}>
      {isToCome && "Lines appear here as the step writes them."}
    </Empty>
  );
}

function WrittenLog({ subject }: { subject: Subject }) {
  const { runId, path, step } = subject;
  const scroller = useRef<HTMLDivElement>(null);
  const reel = useRef<Reel>(null);
  const [showing, setShowing] = useState<Showing>({ chunks: null, isFollowing: true, error: null });
  const [position, setPosition] = useState(0);
  const [sought, setSought] = useState("");
  const connection = useConnection();

  useEffect(() => {
    if (!scroller.current) return;
    const made = (reel.current = new Reel(
      scroller.current,
      (edge) => {
        const params = about({ runId, path }, { ...edge, limit: CHUNK_BYTES });
        return answerOf(api.GET("/api/v1/runs/{run}/step/log", { params }));
      },
      (next) => flushSync(() => setShowing(next)),
    ));
    const observer = new ResizeObserver(() => made.onResize());
    observer.observe(scroller.current);
    return () => {
      observer.disconnect();
      made.stop();
    };
  }, [runId, path]);
  useEffect(() => reel.current?.grownTo(step.logSize), [step.logSize, step.status, connection]);

  const goTo = (place: Place) => {
    if (place !== "end") setPosition(place.offset);
    reel.current?.goTo(place);
  };
  const jumpByKey = (event: KeyboardEvent) => {
    if (event.key !== "Home" && event.key !== "End") return;
    event.preventDefault();
    goTo(event.key === "End" ? "end" : { offset: 0 });
  };
  const percent = showing.isFollowing ? 100 : Math.min(99, Math.round((100 * position) / step.logSize));
  const isLive = isOpenEnded(step.status);
  const download = apiUrl(`/api/v1/runs/${runId}/step/log/download`, { path });
  return (
    <>
      <div className={styles.bar}>
        <Find subject={subject} onSeek={setSought} onFound={(offset) => goTo({ offset, isMatch: true })} />
        <Button
          variant="quiet"
          isSmall
          icon={ArrowUpToLine}
          aria-label="Go to the start"
          onClick={() => goTo({ offset: 0 })}
        />
        <Button variant="quiet" isSmall icon={ArrowDownToLine} aria-label="Go to the end" onClick={() => goTo("end")} />
        <LinkButton
          variant="quiet"
          isSmall
          icon={Download}
          aria-label="Download the log"
          to={download}
          reloadDocument
          download
        />
      </div>
      <ErrorNote error={showing.error} onRetry={() => reel.current?.grownTo(step.logSize)} />
      <div
        ref={scroller}
        role="log"
        aria-label="Log"
        aria-live="off"
        tabIndex={0}
        className={styles.scroller}
        onKeyDown={jumpByKey}
        onScroll={() => {
          reel.current?.onScroll();
          setPosition(reel.current?.position() ?? 0);
        }}
      >
        {showing.chunks ? <Blocks chunks={showing.chunks} sought={sought} /> : !showing.error && <Loading />}
      </div>
      <div className={`soft small ${styles.foot}`}>
        <span className="figure">{bytes(step.logSize)}</span>
        {step.logSize > CHUNK_BYTES && (
          <input
            type="range"
            aria-label="Place in the log"
            aria-valuetext={`${percent}%`}
            value={percent}
            onChange={({ target: { valueAsNumber: to } }) =>
              goTo(to === 100 ? "end" : { offset: Math.round((step.logSize * to) / 100) })
            }
          />
        )}
        {isLive && (
          <span role="status" className={styles.live}>
            {showing.isFollowing ? "Following" : "Not following"}
          </span>
        )}
      </div>
    </>
  );
}
