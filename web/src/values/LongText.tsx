import { ChevronLeft, ChevronRight } from "lucide-react";
import { useState, type ReactNode } from "react";

import { Button } from "../ui/Button";
import { partCount, partOf } from "./shapes";

interface Props {
  text: string;
  /** How to show a part, if not as it is. */
  children?: (part: string) => ReactNode;
}

/** Laying out megabytes of text takes seconds, so a long one is shown a part at a time. */
export function LongText({ text, children = (part) => <pre>{part}</pre> }: Props) {
  const [wanted, setWanted] = useState(0);
  const count = partCount(text);
  const part = Math.min(wanted, count - 1);
  if (count === 1) return children(text);
  const turn = (by: number) => setWanted((part + by + count) % count);
  return (
    <>
      <div className="row soft small">
        <Button isSmall icon={ChevronLeft} aria-label="Previous part" onClick={() => turn(-1)} />
        <Button isSmall icon={ChevronRight} aria-label="Next part" onClick={() => turn(1)} />
        <span className="figure">
          Part {part + 1} of {count}
        </span>
      </div>
      {children(partOf(text, part))}
    </>
  );
}
