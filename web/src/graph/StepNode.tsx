import { Handle, Position, type Node, type NodeProps } from "@xyflow/react";
import { CircleAlert, Filter, List, Repeat, RotateCw, ShieldAlert, TriangleAlert, type LucideIcon } from "lucide-react";
import { useId } from "react";

import type { Schemas } from "../api/client";
import { shownStatus, statusLooks } from "../ui/Badge";
import { classes } from "../ui/classes";
import { cost, counted } from "../ui/format";
import { Duration } from "../ui/time";
import { lookOf } from "./bodies";
import { headHeight, type Box, type Step } from "./drawing";
import { isWirable, useScene } from "./scene";
import styles from "./StepNode.module.css";

type Live = Schemas["LiveStep"];
export type BoxNode = Node<{ box: Box }, "step">;

export function StepNode({ data: { box } }: NodeProps<BoxNode>) {
  const scene = useScene();
  const id = useId();
  const { step } = box;
  const size = { height: headHeight(step) - 2 };
  const select = () => scene.select(box);
  const live = scene.statuses?.get(box.key);
  const problem = scene.problems?.get(box.key);
  const { icon: Icon, family, about } = lookOf(step);
  const status = live && shownStatus(live);
  const look = status && statusLooks[status];
  const Sign = look?.icon ?? Icon;
  const name = [box.key, step.label, look?.label, problem && `has ${problemWords[problem]}`];
  return (
    <div
      className={classes(styles.node, box.isOpen && styles.group, scene.isFar && styles.far)}
      data-step={box.key}
      data-status={status}
      data-tone={look?.tone ?? (problem && problemTones[problem])}
      data-problem={problem}
      data-finally={step.isFinally || undefined}
      data-selected={scene.selected === box || undefined}
      data-drop={scene.dropTarget === box || undefined}
      data-wirable={(scene.isEditing && isWirable(box) && step.kind !== "trigger") || undefined}
    >
      <button
        type="button"
        ref={(button) => scene.attach(box, button)}
        className={styles.cover}
        style={size}
        aria-label={name.filter(Boolean).join(", ")}
        aria-describedby={scene.isFar ? undefined : id}
        aria-pressed={scene.selected === box}
        tabIndex={scene.cursor === box ? 0 : -1}
        title={[step.id, about, live?.error?.slice(0, 300) ?? live?.reason].filter(Boolean).join("\n")}
        onClick={select}
      >
        {scene.isFar && <Sign aria-hidden />}
      </button>
      {!scene.isFar && (
        <div id={id} className={styles.head} style={size} onClick={select}>
          <span className={styles.icon} data-family={family}>
            <Icon aria-hidden />
          </span>
          <span className={styles.line}>
            <strong className="clipped">{step.label ?? step.id}</strong>
            {!step.isIdempotent && <Mark icon={ShieldAlert} text="Not idempotent: it is never repeated by itself" />}
            <span className={styles.end}>
              {live?.startedAt && <Duration of={live} />}
              {problem && (
                <Mark icon={problem === "error" ? CircleAlert : TriangleAlert} text={`Has ${problemWords[problem]}`} />
              )}
            </span>
          </span>
          <span className={classes(styles.line, styles.detail)}>
            {live ? (
              <Standing step={step} live={live} />
            ) : (
              <span className="clipped">{step.label === null ? about : `${step.id} · ${about}`}</span>
            )}
          </span>
          <Traits step={step} live={live} />
        </div>
      )}
      {(scene.isEditing || !scene.isFar) && <Handles box={box} />}
    </div>
  );
}

const problemWords = { error: "an error", warning: "a warning" };
const problemTones = { error: "bad", warning: "warn" };

function Mark({ icon: Icon, text }: { icon: LucideIcon; text: string }) {
  return (
    <span className={styles.mark} title={text}>
      <Icon aria-hidden />
    </span>
  );
}

function Standing({ step, live }: { step: Step; live: Live }) {
  const status = shownStatus(live);
  const { label, icon: Icon } = statusLooks[status];
  // The attempts of items and rounds are added up, so only those beyond one for each are retries.
  const isRetried = live.attempts > Math.max(1, live.itemCounts?.total ?? 0);
  const hasCost = live.costUsd !== 0 || live.unpricedCalls > 0;
  return (
    <>
      <span className={styles.status}>
        <Icon aria-hidden className={status === "running" ? "spinning" : undefined} />
        {label}
      </span>
      {isRetried && (
        <span className={styles.attempts} title={counted(live.attempts, "attempt")}>
          <RotateCw aria-hidden />
          {live.attempts}
        </span>
      )}
      <span className={classes("clipped", styles.aside)}>{step.label === null ? step.calledTemplateId : step.id}</span>
      {hasCost && <span className={classes(styles.cost, "clipped")}>{cost(live)}</span>}
    </>
  );
}

function Traits({ step: { forEach, repeat, when }, live }: { step: Step; live: Live | undefined }) {
  const counts = live?.itemCounts;
  return (
    <>
      {when !== null && <Trait icon={Filter} text={`when ${when}`} />}
      {forEach !== null && (
        <Trait
          icon={List}
          text={`each of ${forEach}`}
          figure={counts && `${counts.ended.toLocaleString("en")} of ${counts.total.toLocaleString("en")}`}
        />
      )}
      {repeat && (
        <Trait
          icon={Repeat}
          text={`until ${repeat.until}`}
          // A retry gives a loop as many rounds again.
          figure={
            counts
              ? `round ${counts.total} of ${Math.ceil(counts.total / repeat.max) * repeat.max}`
              : `max ${repeat.max}`
          }
        />
      )}
      {forEach !== null && counts && live.status === "running" && (
        <span className={styles.progress} style={{ scale: `${counts.ended / Math.max(1, counts.total)} 1` }} />
      )}
    </>
  );
}

function Trait({ icon: Icon, text, figure }: { icon: LucideIcon; text: string; figure?: string | null }) {
  return (
    <span className={classes(styles.line, styles.trait)} title={text}>
      <Icon aria-hidden />
      <span className="clipped">{text}</span>
      {figure && <span className={classes(styles.end, styles.count)}>{figure}</span>}
    </span>
  );
}

/** A handle for each route that a step is known to have. Null is the plain one. */
export function outletsOf({ routes, bodyKey }: Step): (string | null)[] {
  if (routes === null) return bodyKey === "pipeline.condition" ? [null, "default"] : [null];
  return routes.length ? routes : [null];
}

function Handles({ box }: { box: Box }) {
  const { direction, isEditing, wiredRoutes } = useScene();
  const isWired = isEditing && isWirable(box);
  const isTarget = isWired && box.step.kind !== "trigger";
  const outlets = isWired ? outletsOf(box.step) : [null];
  const [inward, outward] = direction === "down" ? [Position.Top, Position.Bottom] : [Position.Left, Position.Right];
  return (
    <>
      {outlets.map((route, index) => (
        <Handle
          key={route}
          id={route}
          type="source"
          position={outward}
          isConnectable={isWired}
          data-wired={(route !== null && wiredRoutes.has(`${box.key}.${route}`)) || undefined}
          className={classes(styles.handle, route !== null && styles.route, !isWired && styles.hidden)}
          style={{ [direction === "down" ? "left" : "top"]: `${((index + 0.5) / outlets.length) * 100}%` }}
          title={isWired ? "Drag to the step that follows" : undefined}
        >
          {route}
        </Handle>
      ))}
      <Handle
        type="target"
        position={inward}
        isConnectable={isTarget}
        isConnectableStart={false}
        className={classes(styles.handle, styles.inlet, !isTarget && styles.hidden)}
      />
    </>
  );
}
