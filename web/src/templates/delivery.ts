import type { Schemas } from "../api/client";
import type { Trigger } from "./data";

type Input = Pick<Schemas["InputDefinition"], "key" | "type" | "options" | "default">;
type Webhook = Pick<Trigger, "url" | "token" | "secretEnv" | "match" | "inputs">;
type Tree = Record<string, unknown>;

/** Shell commands that send a signed delivery, made to meet the trigger's `match` and to give its `inputs`. */
export function curlExample({ url, token, secretEnv, match, inputs }: Webhook, declared: Input[]): string {
  const sent = Object.create(null) as Tree;
  for (const [key, text] of Object.entries(inputs)) {
    const [wanted] = [match[key]].flat();
    const value = wanted ?? exampleOf(declared.find((input) => input.key === key));
    for (const [, path = ""] of JSON.stringify(text).matchAll(/\{\{ *([^{}? ]+)/g)) put(sent, path.split("."), value);
  }
  for (const [path, allowed] of Object.entries(match)) put(sent, path.split("."), [allowed].flat()[0]);

  const action = sent.eventAction ?? null;
  const header = `X-Event-Type: ${typeof action === "string" ? action : JSON.stringify(action)}`.replace(
    /[\r\n]/g,
    " ",
  );
  const secret = secretEnv ? `"$(printenv ${quoted(secretEnv)})"` : quoted(token ?? "");
  return [
    `body=${quoted(JSON.stringify(sent.payload ?? {}))}`,
    `signature=$(printf %s "$body" | openssl dgst -sha256 -hmac ${secret} -r | cut -d' ' -f1)`,
    `curl ${quoted(url ?? "")} \\`,
    ...(action === null ? [] : [`  -H ${quoted(header)} \\`]),
    `  -H "X-Hub-Signature-256: sha256=$signature" -H 'Content-Type: application/json' --data-binary "$body"`,
  ].join("\n");
}

function exampleOf(input: Input | undefined): unknown {
  const byType: Tree = { number: 1, boolean: true, json: {}, repo: ".", select: input?.options?.[0] };
  return input?.default ?? byType[input?.type ?? "text"] ?? "example";
}

function put(tree: Tree, [key = "", ...rest]: string[], value: unknown): void {
  const known = tree[key];
  const branch = Object.assign(Object.create(null) as Tree, typeof known === "object" ? known : {});
  if (rest.length > 0) put(branch, rest, value);
  tree[key] = rest.length > 0 ? branch : value;
}

function quoted(text: string): string {
  return `'${text.replaceAll("'", String.raw`'\''`)}'`;
}
