import { answerOf, api, ApiError } from "../../api/client";
import { isExport } from "../steps";
import { dressedLike } from "../yaml/dress";
import { looksLikeJson } from "../yaml/fileName";
import type { Version } from "./drafts";

export interface Stored extends Version {
  isBuiltIn: boolean;
}

export function storedQuery(template: string) {
  return {
    queryKey: ["editor", "stored", template],
    queryFn: async ({ signal }: { signal: AbortSignal }): Promise<Stored> => {
      const call = api.GET("/api/v1/templates/{template}", { params: { path: { template } }, signal });
      const { version, source, isBuiltIn } = await answerOf(call);
      return { version, source, isBuiltIn };
    },
    // An edit must not begin from what an earlier visit read.
    gcTime: 0,
  };
}

export async function store(template: string, text: string, base: Version): Promise<Stored> {
  const isJson = looksLikeJson(text);
  const source = dressedLike(base.source, text);
  const body = { source, baseVersion: base.version, isJson: isJson && looksLikeJson(source) };
  const saved = await answerOf(api.PUT("/api/v1/templates/{template}", { params: { path: { template } }, body }));
  return { version: saved.version, source, isBuiltIn: saved.isBuiltIn };
}

export function isConflict(error: unknown): boolean {
  return error instanceof ApiError && error.status === 409;
}

export function idKeyOf(template: unknown): string {
  return isExport(template) ? "template_id" : "id";
}

/** Why an id will not do for a new template, if so. It must also serve as a file's name. */
export function idFault(id: string, taken: readonly string[]): string | null {
  if (taken.includes(id)) return "A template has this id. Choose another.";
  return /^[\p{L}\p{N}_][\p{L}\p{N}_.-]{0,199}$/u.test(id) ? null : "Use letters, digits, _, - and full stops.";
}
