import damerauLevenshtein from 'damerau-levenshtein';

const LONGEST_QUOTE = 200;

/** Escapes every character that could move a terminal's cursor, break the line, reorder the text or be invisible. */
export function escapeControls(text: string): string {
  return text.replace(
    // oxlint-disable-next-line no-control-regex
    /[\0-\x1f\x7f-\xa0\u061c\u200b-\u200f\u2028-\u202e\u2066-\u2069\ufeff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** Quotes a user's text for a one-line message. It escapes control characters, and shortens long text. */
export function quote(text: string): string {
  const shown = text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}...` : text;
  return `"${escapeControls(shown)}"`;
}

export function count(amount: number, one: string, many = `${one}s`): string {
  return `${amount} ${amount === 1 ? one : many}`;
}

/**
 * Returns the edit distance, in which swapping two adjacent letters is one edit. Above 4 the result is only an
 * estimate.
 */
export function editDistance(from: string, to: string): number {
  return damerauLevenshtein(from, to).steps;
}

/**
 * Returns the known name that was probably meant, if one is close. It ignores letter case, and treats `.`, `_` and `-`
 * alike.
 */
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

/**
 * Always suggests a name, for a set that is too large to list. It prefers a close name. Failing that, it favours a name
 * that contains the typed text or is contained in it, and then the smallest edit distance.
 */
export function nearestName(name: string, known: readonly string[]): string | undefined {
  const letters = (text: string): string =>
    text
      .slice(0, LONGEST_QUOTE)
      .toLowerCase()
      .replace(/[^a-z\d]/g, '');
  const typed = letters(name);
  const cost = (candidate: string): number => {
    const [shorter = '', longer = ''] = [typed, letters(candidate)].sort((a, b) => a.length - b.length);
    if (longer.includes(shorter)) return (longer.length - shorter.length) / 4;
    return editDistance(longer, shorter);
  };
  return closestName(name, known) ?? known.toSorted((a, b) => cost(a) - cost(b))[0];
}
