/** Unsaved text, kept in this browser. */

import { valueAt } from "../yaml/values";

/** A stored text. A template that has never been saved has version 0. */
export interface Version {
  version: number;
  source: string;
}

export interface Draft {
  base: Version;
  text: string;
}

export const NOT_STORED: Version = { version: 0, source: "" };

function prefixOf(workspace: string, isNew: boolean): string {
  return `stepwell.draft.${encodeURIComponent(workspace)}/${isNew ? "new" : "stored"}/`;
}

export function draftKey(workspace: string, id: string, isNew: boolean): string {
  return prefixOf(workspace, isNew) + id;
}

export function idsOfNewDrafts(workspace: string): string[] {
  const prefix = prefixOf(workspace, true);
  return Object.keys(localStorage)
    .flatMap((key) => (key.startsWith(prefix) ? [key.slice(prefix.length)] : []))
    .sort();
}

/** Each tab also has a copy of its own, so that two tabs on one template do not take each other's text. */
export function loadDraft(key: string): Draft | null {
  try {
    const draft: unknown = JSON.parse(sessionStorage.getItem(key) ?? localStorage.getItem(key) ?? "null");
    const types = [["text"], ["base", "source"], ["base", "version"]].map((path) => typeof valueAt(draft, path));
    return types.join() === "string,string,number" ? (draft as Draft) : null;
  } catch {
    return null;
  }
}

/** False if the browser has no room for it. */
export function keepDraft(key: string, draft: Draft): boolean {
  try {
    for (const storage of [sessionStorage, localStorage]) storage.setItem(key, JSON.stringify(draft));
    return true;
  } catch {
    return false;
  }
}

/** One that another tab has written since is left. */
export function dropDraft(key: string): void {
  if (localStorage.getItem(key) === sessionStorage.getItem(key)) localStorage.removeItem(key);
  sessionStorage.removeItem(key);
}
