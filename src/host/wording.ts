import { UserError } from './errors.ts';

const LONGEST_QUOTE = 200;

/** Spells out whatever could move a terminal's cursor, break the line, reorder it or hide in it. */
export function escapeControls(text: string): string {
  return text.replace(
    // oxlint-disable-next-line no-control-regex
    /[\0-\x1f\x7f-\xa0\u061c\u200b-\u200f\u2028-\u202e\u2066-\u2069\ufeff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** A user's text, fit to stand in a one-line message. */
export function quote(text: string): string {
  const shown = text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}...` : text;
  return `"${escapeControls(shown)}"`;
}

export function badSetting(message: string): UserError {
  return new UserError('OTTLA_BAD_SETTING', message);
}

/** For what is legal in Kafka, and would be unsafe or misleading to ignore. */
export function unsupportedSetting(message: string): UserError {
  return new UserError('OTTLA_UNSUPPORTED_SETTING', message);
}

/** Two letters that have changed places count as one edit. */
export function editDistance(from: string, to: string): number {
  let twoAbove: number[] = [];
  let above = Array.from({ length: to.length + 1 }, (_, index) => index);
  for (let row = 1; row <= from.length; row++) {
    const current = [row];
    for (let column = 1; column <= to.length; column++) {
      const replaced = above[column - 1]! + (from[row - 1] === to[column - 1] ? 0 : 1);
      const isSwap =
        row > 1 && column > 1 && from[row - 1] === to[column - 2] && from[row - 2] === to[column - 1];
      const swapped = isSwap ? twoAbove[column - 2]! + 1 : Infinity;
      current.push(Math.min(replaced, swapped, above[column]! + 1, current[column - 1]! + 1));
    }
    [twoAbove, above] = [above, current];
  }
  return above[to.length]!;
}

/** The known name that was probably meant, if one is close. Letter case and the kind of separator are free. */
export function closestName(name: string, known: Iterable<string>): string | undefined {
  const fold = (text: string): string => text.toLowerCase().replace(/[_-]/g, '.');
  const typed = fold(name);
  let best: string | undefined;
  let limit = Math.min(3, Math.max(1, Math.floor(name.length / 4)));
  for (const candidate of known) {
    if (Math.abs(candidate.length - name.length) > limit) continue;
    const distance = editDistance(typed, fold(candidate));
    if (distance > limit) continue;
    best = candidate;
    limit = distance - 1;
  }
  return best;
}

/** For a set too large to list: a close name, or else one that has the typed words in it, or else the least far. */
export function nearestName(name: string, known: readonly string[]): string | undefined {
  const letters = (text: string): string =>
    text
      .slice(0, LONGEST_QUOTE)
      .toLowerCase()
      .replace(/[^a-z\d]/g, '');
  const typed = letters(name);
  const cost = (candidate: string): number => {
    const [shorter = '', longer = ''] = [typed, letters(candidate)].sort((a, b) => a.length - b.length);
    return editDistance(shorter, longer) / (longer.includes(shorter) ? 4 : 1);
  };
  return closestName(name, known) ?? known.toSorted((a, b) => cost(a) - cost(b))[0];
}
