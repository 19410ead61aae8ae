/** Each check throws unless the values are a valid result of writing the numbers from 0 to `count` - 1. */
import assert from 'node:assert/strict';

export function checkExact(values: readonly unknown[], count: number): void {
  const at = values.findIndex((value, index) => String(value) !== `${index}`);
  assert.equal(at, -1, `${String(values[at])} stands where ${at} should`);
  assert.equal(values.length, count, `there are ${values.length} values of ${count}`);
}

/** A transaction's values are spread over partitions, so only each partition has an order. */
export function checkCopy(
  records: readonly { partition: number; value: string | null }[],
  count: number,
): void {
  const last = new Map<number, number>();
  for (const { partition, value } of records) {
    assert.ok(
      Number(value) > (last.get(partition) ?? -1),
      `${value} is out of place in partition ${partition}`,
    );
    last.set(partition, Number(value));
  }
  checkExact(
    records.map(({ value }) => Number(value)).sort((a, b) => a - b),
    count,
  );
}

export function checkNoSkip(values: readonly number[], count: number): void {
  let next = 0;
  for (const value of values) {
    assert.ok(value <= next, `${next} was skipped`);
    next = Math.max(next, value + 1);
  }
  assert.equal(next, count, `${next} values of ${count} were read`);
}
