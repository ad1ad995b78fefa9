import { GitMerge } from "lucide-react";

import { ApiError } from "../../api/client";
import { Button } from "../../ui/Button";
import { Callout } from "../../ui/Callout";
import { ErrorNote } from "../../ui/states";
import { undressed } from "../yaml/dress";
import type { Saving } from "./useSaving";

export function Notices({ id, saving }: { id: string; saving: Saving }) {
  const { newer, error, isChanged } = saving;
  const isRefused = error instanceof ApiError && error.problems.length > 0;
  return (
    <>
      {newer && (
        <Callout
          tone="warn"
          role="status"
          icon={GitMerge}
          actions={
            isChanged ? (
              <Button isSmall onClick={() => saving.ask({ kind: "merge", theirs: newer })}>
                Review and merge
              </Button>
            ) : (
              <Button isSmall onClick={() => saving.rebase(newer, undressed(newer.source))}>
                Load it
              </Button>
            )
          }
        >
          Someone has saved version {newer.version}.{isChanged && " Your changes are kept, and can be merged with it."}
        </Callout>
      )}
      {isRefused ? (
        <Callout tone="bad" role="alert">
          Not saved, because the template has errors. They are listed under the text.
        </Callout>
      ) : (
        <ErrorNote error={error} onRetry={() => void saving.save()} />
      )}
      {!saving.isDraftKept && (
        <Callout tone="warn" role="alert">
          This browser has no room for a draft. Save before you leave this screen.
        </Callout>
      )}
      {saving.isBuiltIn && (
        <p className="soft small">
          This template is built in. Once you save a change, upgrades and reseeding no longer update it.{" "}
          <code>stepwell templates reseed --restore {id}</code> puts the shipped text back.
        </p>
      )}
    </>
  );
}
