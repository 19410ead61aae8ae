/**
 * Tests often put a random part or a counter in their client ids, groups and topics. A fault must find its request in the
 * next run all the same, so it names them by patterns, in which `*` stands for the part that varies.
 */

const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/gi;
const WORD = /[a-z\d]+/gi;

export function matchesPattern(name: string, pattern: string): boolean {
  if (!pattern.includes('*')) return name === pattern;
  const [first = '', ...parts] = pattern.split('*');
  const last = parts.pop()!;
  if (!name.startsWith(first)) return false;
  let position = first.length;
  for (const part of parts) {
    const found = name.indexOf(part, position);
    if (found < 0) return false;
    position = found + part.length;
  }
  return name.length - last.length >= position && name.endsWith(last);
}

/** A time, a process id or a hash has a long number, or digits among its letters. `worker-2` and `v2` have neither. */
const looksRandom = (word: string): boolean =>
  /\d{3}/.test(word) || (word.length >= 5 && /\d[a-z]/i.test(word));

const longestFirst = (a: string, b: string): number => b.length - a.length;

const splitWords = (name: string): string[] => name.split(/([^a-z\d])/i);

/** Returns the pattern that keeps the whole words with which both names begin and end. */
function commonPattern(one: string, other: string): string {
  const [ours, theirs] = [splitWords(one), splitWords(other)];
  let [start, end] = ['', ''];
  while (ours.length > 1 && theirs.length > 1 && ours[0] === theirs[0])
    start += (theirs.shift(), ours.shift());
  while (ours.length > 1 && theirs.length > 1 && ours.at(-1) === theirs.at(-1))
    end = (theirs.pop(), ours.pop()) + end;
  return `${start}*${end}`;
}

function guessPattern(name: string): string {
  const pattern = name.replace(UUID, '*').replace(WORD, (word) => (looksRandom(word) ? '*' : word));
  return pattern.replace(/\*(?:[^a-z\d*]?\*)+/gi, '*');
}

export class NamePatterns {
  /** The pattern of each name of the run without faults. */
  readonly #patterns: Map<string, string>;

  constructor(names: Iterable<string>) {
    this.#patterns = new Map(Array.from(new Set(names), (name) => [name, guessPattern(name)]));
  }

  /** Returns the pattern for a name of any run. */
  of(name: string): string {
    return (
      this.#patterns.get(name) ??
      [...this.#patterns.values()].filter((each) => matchesPattern(name, each)).sort(longestFirst)[0] ??
      guessPattern(name)
    );
  }

  /**
   * Compares the names that the run without faults and a later one have used in the same role. If one has vanished and
   * a new one has appeared, they are taken for the same name, whose pattern is then widened.
   */
  learn(earlier: ReadonlySet<string>, later: ReadonlySet<string>): void {
    const appeared = [...later].filter((name) => !earlier.has(name));
    for (const name of earlier) {
      const pattern = this.of(name);
      if ([...later].some((each) => matchesPattern(each, pattern))) continue;
      const [closest] = appeared.map((each) => commonPattern(pattern, each)).sort(longestFirst);
      if (closest !== undefined) this.#patterns.set(name, closest);
    }
  }
}
