import createClient from "openapi-fetch";

import { setConnection } from "./connection";
import type { components, paths } from "./schema";
import { apiUrl } from "./workspace";

/** The API's types, generated from its OpenAPI document: `Schemas["Run"]`. */
export type Schemas = components["schemas"];

export class ApiError extends Error {
  /** `status` is 0 if the server did not answer. */
  constructor(
    readonly status: number,
    detail: string,
    readonly problems: Schemas["Problem"][] = [],
  ) {
    super(detail.charAt(0).toUpperCase() + detail.slice(1));
  }
}

/** As `fetch`, but a refusal throws an `ApiError`, and a missing server or credential is noted. */
export async function send(request: Request): Promise<Response> {
  const response = await fetch(request).catch((error: unknown) => {
    if (request.signal.aborted) throw error;
    throw serverIsGone();
  });
  if (response.ok) return response;
  // Any other error is a proxy's.
  if (response.headers.get("content-type") !== "application/problem+json") {
    throw response.status >= 500 ? serverIsGone() : new ApiError(response.status, `HTTP status ${response.status}.`);
  }
  if (response.status === 401) setConnection("signedOut");
  const problem = (await response.json()) as Schemas["ProblemDetails"];
  throw new ApiError(problem.status, problem.detail, problem.problems);
}

function serverIsGone(): ApiError {
  setConnection("lost");
  return new ApiError(0, "the server does not answer. Try again once it is back.");
}

class WorkspaceRequest extends Request {
  constructor(input: RequestInfo | URL, init?: RequestInit) {
    super(typeof input === "string" ? apiUrl(input) : input, init);
  }
}

export const api = createClient<paths>({ fetch: send, Request: WorkspaceRequest });

/** The body of an answer: `await answerOf(api.GET("/api/v1/runs"))`. */
export async function answerOf<Data>(call: Promise<{ data?: Data }>): Promise<Data> {
  return (await call).data as Data;
}

export interface Paged<Item> {
  items: Item[];
  nextCursor: string | null;
}

/** Every page of a list that stays short, such as the templates. */
export async function everyPage<Item>(page: (cursor?: string) => Promise<{ data?: Paged<Item> }>): Promise<Item[]> {
  const items: Item[] = [];
  let cursor: string | undefined;
  do {
    const answer = await answerOf(page(cursor));
    items.push(...answer.items);
    cursor = answer.nextCursor ?? undefined;
  } while (cursor !== undefined);
  return items;
}
