/**
 * Locates the damage in a checkpoint file that `parse` has rejected. An intact file has the version 0 on its first
 * line, the number of rows on its second line, and then one row on each line.
 */
export function locateCheckpointDamage(
  text: string,
  parse: (text: string) => unknown[] | undefined,
): { position: number; problem: string } {
  const [version, count, ...rows] = text.matchAll(/[^\r\n]+/g);
  if (version?.[0] !== '0') return { position: 0, problem: 'the first line is not the version, 0' };
  const badRow = rows.find(([row]) => !parse(`0\n1\n${row}\n`));
  if (badRow) return { position: badRow.index, problem: 'this line is not a valid checkpoint row' };
  return {
    position: count?.index ?? text.length,
    problem: `the second line is not the count of rows, ${rows.length}`,
  };
}
