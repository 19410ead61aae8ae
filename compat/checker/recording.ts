/**
 * Kafka's recorded answers. Each file of scenarios has one recording, in which every line is JSON. A string is a
 * scenario's name, and the lines after it are its responses, masked and sorted by id:
 *
 *     ["v4 main #1","Fetch",1,4,<patch>]      id, API, API key, version, response
 *
 * A response is stored as a patch to the file's previous response of the same API, because most differ in a field or
 * two. In a patch, an object changes the keys or indexes that it names, a list holds the value that replaces the old
 * one, and anything else replaces it directly.
 */
import { isDeepStrictEqual } from 'node:util';
import { isContainer } from '../harness/compare.ts';
import type { Entry } from '../harness/transcript.ts';

export type Answer = Pick<Entry, 'id' | 'api' | 'apiKey' | 'version' | 'reply'>;

/** The answers of each scenario, by its name. */
export type Answers = ReadonlyMap<string, readonly Answer[]>;

type Line = string | [id: string, api: string, apiKey: number | null, version: number, patch: unknown];

/** Returns a value as JSON holds it. A bigint becomes a number, or its digits if a number would round it. */
export function asJson(value: unknown): unknown {
  const replacer = (_: string, inner: unknown): unknown => {
    if (typeof inner !== 'bigint') return inner;
    return Number.isSafeInteger(Number(inner)) ? Number(inner) : String(inner);
  };
  return JSON.parse(JSON.stringify(value ?? null, replacer));
}

/** The order of the entries of different connections is a race, so a recording does not keep it. */
export function answersOf(entries: readonly Entry[]): Answer[] {
  const sortKey = ({ id }: Entry): string => id.replace(/\d+/g, (digits) => digits.padStart(6, '0'));
  return entries
    .toSorted((a, b) => (sortKey(a) < sortKey(b) ? -1 : 1))
    .map(({ id, api, apiKey, version, reply }) => ({ id, api, apiKey, version, reply: asJson(reply) }));
}

function patchBetween(old: unknown, value: unknown): unknown {
  if (!isContainer(value)) return value;
  const hasSameKeys =
    isContainer(old) &&
    Array.isArray(old) === Array.isArray(value) &&
    isDeepStrictEqual(Object.keys(old), Object.keys(value));
  if (!hasSameKeys) return [value];
  const changed = Object.keys(value).filter((key) => !isDeepStrictEqual(old[key], value[key]));
  return Object.fromEntries(changed.map((key) => [key, patchBetween(old[key], value[key])]));
}

function patched(old: unknown, patch: unknown): unknown {
  if (!isContainer(patch)) return patch;
  if (Array.isArray(patch)) return patch[0];
  const value = (Array.isArray(old) ? [...(old as unknown[])] : { ...(old as object) }) as Record<
    string,
    unknown
  >;
  for (const [key, inner] of Object.entries(patch)) value[key] = patched(value[key], inner);
  return value;
}

export function formatRecording(answers: Answers): string {
  const previous = new Map<string, unknown>();
  const lines: Line[] = [];
  for (const [name, ofScenario] of answers) {
    lines.push(name);
    for (const { id, api, apiKey, version, reply } of ofScenario) {
      lines.push([id, api, apiKey ?? null, version, patchBetween(previous.get(api), reply)]);
      previous.set(api, reply);
    }
  }
  return lines.map((line) => `${JSON.stringify(line)}\n`).join('');
}

export function parseRecordings(texts: Iterable<string>): Answers {
  return new Map([...texts].flatMap((text) => [...parseRecording(text)]));
}

function parseRecording(text: string): Answers {
  const previous = new Map<string, unknown>();
  const answers = new Map<string, Answer[]>();
  let ofScenario: Answer[] = [];
  for (const line of text.split('\n').filter((each) => each.trim() !== '')) {
    const parsed = JSON.parse(line) as Line;
    if (typeof parsed === 'string') answers.set(parsed, (ofScenario = []));
    else {
      const [id, api, apiKey, version, patch] = parsed;
      previous.set(api, patched(previous.get(api), patch));
      ofScenario.push({ id, api, apiKey: apiKey ?? undefined, version, reply: previous.get(api) });
    }
  }
  return answers;
}
