/** Reads from a killed broker's files what it was doing, so that a run can report what its kills interrupted. */
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { labelOf, type Place } from '../requests.ts';

/** A roll was interrupted if the newest segment has an index or a snapshot, but no batch yet. */
export function wasRolling(dataDir: string, place: Place): boolean {
  const folder = join(dataDir, labelOf(place));
  const bases = readdirSync(folder).flatMap((name) => /^\d{20}/.exec(name) ?? []);
  const newest = bases.sort().at(-1)!;
  return Number(newest) > 0 && !statSync(join(folder, `${newest}.log`), { throwIfNoEntry: false })?.size;
}

export function wasCleaning(dataDir: string, place: Place): boolean {
  return readdirSync(join(dataDir, labelOf(place))).some((name) => /\.(cleaned|swap)$/.test(name));
}
