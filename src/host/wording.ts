import damerauLevenshtein from 'damerau-levenshtein';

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

export function count(amount: number, one: string, many = `${one}s`): string {
  return `${amount} ${amount === 1 ? one : many}`;
}

/** Two letters that have changed places count as one edit. Above 4 edits the result is only an estimate. */
export function editDistance(from: string, to: string): number {
  return damerauLevenshtein(from, to).steps;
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
    if (longer.includes(shorter)) return (longer.length - shorter.length) / 4;
    return editDistance(longer, shorter);
  };
  return closestName(name, known) ?? known.toSorted((a, b) => cost(a) - cost(b))[0];
}
