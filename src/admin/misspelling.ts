/** The one rule for when two topic names are so near that one of them is probably a typing mistake. */
import { editDistance } from '../host/wording.ts';

function spelling(name: string): { letters: string; shortTags: string } {
  const words: string[] = name.toLowerCase().match(/[a-z]+|\d+/g) ?? [];
  return { letters: words.join(''), shortTags: words.filter((word) => !/^[a-z]{3}/.test(word)).join() };
}

/**
 * Returns a function that lists those of `names` that differ from a given name only as a typing mistake would make them: in
 * letter case, in separators, or by one letter of a word. Related topics differ by more, or in a short tag or a number, as
 * `orders-eu` and `orders-us` or `stage1` and `stage2` do.
 */
export function misspellingsAmong(names: readonly string[]): (name: string) => string[] {
  const candidates = names.map((name) => ({ name, ...spelling(name) }));
  return (given) => {
    const { letters, shortTags } = spelling(given);
    const isNear = (other: (typeof candidates)[number]): boolean =>
      other.letters === letters ||
      (other.shortTags === shortTags &&
        Math.abs(other.letters.length - letters.length) <= 1 &&
        editDistance(other.letters, letters) === 1);
    return candidates.filter((other) => other.name !== given && isNear(other)).map(({ name }) => name);
  };
}
