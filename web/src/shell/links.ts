/** The address of each screen. Whatever is chosen on a screen goes in its query, so that a link shows the same. */
export const links = {
  runs: (filters: { template?: string; status?: string } = {}) => withQuery("/runs", filters),
  run: (id: string, step?: string) => withQuery(`/runs/${encodeURIComponent(id)}`, { step }),
  launch: (template?: string) => withQuery("/launch", { template }),
  templates: () => "/templates",
  /** `ran` is the version of the run that links to it. */
  template: (id: string, ran?: number) => withQuery(`/templates/${encodeURIComponent(id)}`, { ran: ran?.toString() }),
  editor: (id?: string) => withQuery("/editor", { template: id }),
  inbox: () => "/inbox",
  plan: (id: string) => `/inbox/plans/${encodeURIComponent(id)}`,
  review: (id: string) => `/inbox/reviews/${encodeURIComponent(id)}`,
  tickets: () => "/tickets",
  ticket: (id: string) => `/tickets/${encodeURIComponent(id)}`,
  spaces: () => "/spaces",
  space: (id: string) => `/spaces/${encodeURIComponent(id)}`,
  spend: () => "/spend",
};

function withQuery(path: string, query: Record<string, string | undefined>): string {
  const given = Object.entries(query).filter((entry): entry is [string, string] => entry[1] !== undefined);
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}
