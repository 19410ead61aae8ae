/** The seeds of `OTTLA_SEEDS`, or of the default range. */
export function chosenSeeds(defaultRange: string): number[] {
  const range = process.env.OTTLA_SEEDS ?? defaultRange;
  const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(range) ?? [];
  const count = Number(last) - Number(first) + 1;
  if (!(count > 0)) throw new Error(`OTTLA_SEEDS is "${range}". Write a seed or a range, such as 7 or 1-50.`);
  return Array.from({ length: count }, (_, index) => Number(first) + index);
}
