import { useMutation } from "@tanstack/react-query";
import { ChevronDown, ChevronUp } from "lucide-react";
import { useState } from "react";

import { answerOf, api } from "../../api/client";
import { Button } from "../../ui/Button";
import { toast } from "../../ui/toast";
import { about, type Subject } from "../subject";
import styles from "./Log.module.css";

interface Props {
  subject: Subject;
  /** The text to mark. */
  onSeek: (text: string) => void;
  onFound: (offset: number) => void;
}

/** The server searches, since the page holds only a small part of a long log. */
export function Find({ subject, onSeek, onFound }: Props) {
  const [text, setText] = useState("");
  const [last, setLast] = useState<{ text: string; number: number; total: number } | null>(null);
  const found = last?.text === text ? last : null;
  const search = useMutation({
    mutationFn: async (by: 1 | -1) => {
      const ask = async (number: number) => {
        const params = about(subject, { text, number });
        return { text, number, ...(await answerOf(api.GET("/api/v1/runs/{run}/step/log/match", { params }))) };
      };
      const next = (found?.number ?? 0) + by;
      const match = await ask(Math.max(1, next));
      // Past either end, it goes on from the other.
      if (next < 1 && match.total > 1) return ask(match.total);
      return match.offset === null && match.total > 0 ? ask(1) : match;
    },
    onError: (error) => toast(error.message, "bad"),
  });
  const move = (by: 1 | -1) => {
    if (text === "") return;
    search.mutate(by, {
      onSuccess: (match) => {
        setLast(match.total === 0 ? { ...match, number: 0 } : match);
        if (match.offset !== null) onFound(match.offset);
      },
    });
  };
  const tally =
    found &&
    (found.total === 0 ? "No match" : `${found.number.toLocaleString("en")} of ${found.total.toLocaleString("en")}`);
  return (
    <div role="search" className={styles.find}>
      <input
        type="search"
        aria-label="Find in the log"
        placeholder="Find, then Enter"
        maxLength={500}
        value={text}
        onChange={(event) => {
          setText(event.target.value);
          onSeek(event.target.value);
        }}
        onKeyDown={(event) => {
          if (event.key === "Enter") move(event.shiftKey ? -1 : 1);
        }}
      />
      <span role="status" className="soft small figure">
        {search.isPending && !found ? "Searching…" : tally}
      </span>
      <Button
        variant="quiet"
        isSmall
        icon={ChevronUp}
        aria-label="Previous match"
        disabled={!text}
        onClick={() => move(-1)}
      />
      <Button
        variant="quiet"
        isSmall
        icon={ChevronDown}
        aria-label="Next match"
        disabled={!text}
        onClick={() => move(1)}
      />
    </div>
  );
}
