import { CompletionContext } from "@codemirror/autocomplete";
import { EditorState } from "@codemirror/state";
import { expect, test } from "vitest";

import { stepsOf } from "../steps";
import { complete } from "./completion";

const step = { properties: { after: {}, kind: { enum: ["join"] }, retry: { anyOf: [{ properties: { max: {} } }] } } };
const schema = { properties: { steps: { items: { $ref: "#/$defs/Step" } } }, $defs: { Step: step } };
const template = { inputs: [{ key: "who" }], steps: [{ id: "build", outputKey: "built" }] };

test.each([
  ["st", ["steps"]],
  ["steps:\n- id: a\n  af", ["after", "kind", "retry"]],
  ["steps:\n  - retry:\n      m", ["max"]],
  ["steps:\n  - {id: a, retry: {m", ["max"]],
  ["steps:\n  - {retry: {max: 1}, kind: ", ["join"]],
  ["steps:\n  - after: [x, b", ["build"]],
  ["steps:\n  - after:\n      - b", ["build"]],
  ["steps:\n  - script: echo {{", ["built", "who"]],
  ["steps:\n  - script: |\n      af", undefined],
  ["# st", undefined],
])("after %j", (doc, labels) => {
  const context = new CompletionContext(EditorState.create({ doc }), doc.length, false);
  const found = complete(context, { schema, template, others: stepsOf(template) });
  expect(found?.options.map((each) => each.label)).toEqual(labels);
});
