/** The workspace is part of the address, as in `/w/site/runs`. Without it, the server takes its first. */
const named = /^\/w\/([^/]+)/.exec(location.pathname);

export const workspace = named?.[1] === undefined ? undefined : decodeURIComponent(named[1]);
/** Still encoded, as the router compares it. */
export const basePath = named?.[0] ?? "/";

export function workspaceHome(name: string): string {
  return `/w/${encodeURIComponent(name)}/runs`;
}

/** The address of a path of the API in this workspace, for a stream or a download. */
export function apiUrl(path: string, query: Record<string, string> = {}): string {
  const url = new URL(path, location.origin);
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
  if (workspace !== undefined) url.searchParams.set("workspace", workspace);
  return url.href;
}
