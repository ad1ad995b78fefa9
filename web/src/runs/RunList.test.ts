import { afterEach, beforeEach, expect, test, vi } from "vitest";

import { admits, filterOf, type Run } from "./filters";
import { MOST_SHOWN, PAGE, RunList } from "./RunList";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** A list over a server whose runs are numbered from the oldest. Three of them start in each millisecond. */
async function listOver(count: number, query = "") {
  const filter = filterOf(new URLSearchParams(query));
  const stored: Run[] = [];
  const store = (number: number, status: Run["status"] = "running") =>
    (stored[number] = { id: `${number}`, status, startedAt: new Date(number / 3).toISOString() } as Run);
  for (let number = 0; number < count; number++) store(number);
  const list = new RunList(
    (limit, cursor) => {
      const rest = stored.slice(0, Number(cursor ?? Infinity)).filter((run) => admits(filter, run));
      const items = rest.slice(-limit).reverse();
      return Promise.resolve({ items, nextCursor: rest.length > limit ? (items.at(-1)?.id ?? null) : null });
    },
    (run) => admits(filter, run),
  );
  await list.readAgain();
  const numbers = async () => {
    await vi.runAllTimersAsync();
    return list.shown().runs?.map((run) => Number(run.id));
  };
  return { list, store, numbers };
}

function downFrom(first: number, count: number): number[] {
  return Array.from({ length: count }, (_, index) => first - index);
}

test("what happened while the stream was away leaves no gap, and the older pages stay", async () => {
  const { list, store, numbers } = await listOver(300);
  await list.readMore();
  for (let number = 300; number < 450; number++) store(number);
  await list.readAgain();
  expect(await numbers()).toEqual(downFrom(449, 250));
});

test("a change that is heard during a read outlasts that read's older answer", async () => {
  const { list, store, numbers } = await listOver(3, "status=running");
  const reading = list.readAgain();
  list.hear(store(1, "failed"));
  list.hear(store(3));
  await reading;
  expect(await numbers()).toEqual([3, 2, 0]);
});

test("a run below the last page is shown only once the pages reach it", async () => {
  const { list, store, numbers } = await listOver(90);
  list.hear(store(5, "failed"));
  expect(await numbers()).toEqual(downFrom(89, PAGE));
  await list.readMore();
  expect([await numbers(), list.shown().rest]).toEqual([downFrom(89, 90), "none"]);
});

test("older runs move up when those shown have left the filter", async () => {
  const { list, store, numbers } = await listOver(200, "status=running");
  for (const number of downFrom(199, PAGE)) list.hear(store(number, "completed"));
  expect(await numbers()).toEqual(downFrom(149, PAGE));
});

test("a flood is shown at once, and only its newest", async () => {
  const { list, store, numbers } = await listOver(0);
  const onChange = vi.fn();
  list.subscribe(onChange);
  for (let number = 0; number < 5000; number++) list.hear(store(number));
  expect([await numbers(), list.shown().rest]).toEqual([downFrom(4999, MOST_SHOWN), "beyond"]);
  expect(onChange).toHaveBeenCalledOnce();
});

test("a pause holds the list still and loses nothing", async () => {
  const { list, store, numbers } = await listOver(1);
  list.pause(true);
  list.hear(store(1));
  await list.readAgain();
  expect(await numbers()).toEqual([0]);
  list.pause(false);
  expect(await numbers()).toEqual([1, 0]);
});

test("an address's mistakes are left out of the filter", () => {
  const query = "status=nope&status=failed&template=&time=ever&since=soon&until=0002-01-01";
  expect(filterOf(new URLSearchParams(query))).toEqual({ statuses: ["failed"] });
});
