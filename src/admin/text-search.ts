/** Finds text in bytes without regard to case, for the record filter. */

/** The ranges of UTF-16 code units in which letters have a case. The others hold ideographs, syllables and surrogates. */
const CASED_RANGES = [
  [0x0000, 0x3000],
  [0xa640, 0xac00],
  [0xfb00, 0x10000],
] as const;

/** Returns the characters that upper case changes, by their upper case. That may be several letters, as SS is for ß. */
function charactersByUpperCase(): Map<string, string[]> {
  const byUpperCase = new Map<string, string[]>();
  for (const [from, to] of CASED_RANGES)
    for (let code = from; code < to; code++) {
      const character = String.fromCharCode(code);
      const upper = character.toUpperCase();
      if (upper !== character && !byUpperCase.get(upper)?.push(character))
        byUpperCase.set(upper, [character]);
    }
  return byUpperCase;
}

/** Whether an occurrence of `text` could share letters with an occurrence of `part`. */
function mayOverlap(text: string, part: string): boolean {
  if (text.includes(part) || part.includes(text)) return true;
  return Array.from(part).some(
    (_, index) => index > 0 && (text.startsWith(part.slice(index)) || text.endsWith(part.slice(0, index))),
  );
}

const bytePattern = (text: string): string => Buffer.from(text).toString('hex').replace(/../g, '\\x$&');

/** A longer pattern would rule out no more. */
const MAX_PATTERN_CHARACTERS = 32;

/** Upper case is used because a letter's lower case can depend on its neighbours, as that of the Greek sigma does. */
export function anyCaseFinder(text: string): (bytes: Buffer) => boolean {
  const upperCase = text.toUpperCase();
  return (bytes) => bytes.toString().toUpperCase().includes(upperCase);
}

/**
 * Returns a test that all bytes pass in which `anyCaseFinder` finds the text, and few others. It matches the UTF-8 bytes of
 * each letter's cases, because decoding a batch, which is not valid UTF-8, takes ten times as long.
 */
export function anyCaseQuickTest(text: string): (bytes: Buffer) => boolean {
  // The replacement character also stands for any invalid bytes.
  const letters = Array.from(text.toUpperCase().split('\ufffd')[0]!).slice(0, MAX_PATTERN_CHARACTERS);
  const byUpperCase = charactersByUpperCase();
  const casesOf = (letter: string): string[] => [
    letter,
    ...(byUpperCase.get(letter) ?? [letter.toLowerCase()]),
  ];
  const pattern = new RegExp(
    letters.map((letter) => `(?:${casesOf(letter).map(bytePattern).join('|')})`).join(''),
  );
  const expanding = [...byUpperCase]
    .filter(([upper]) => upper.length > 1 && mayOverlap(letters.join(''), upper))
    .flatMap(([, characters]) => characters.map((character) => Buffer.from(character)));
  return (bytes) => pattern.test(bytes.toString('latin1')) || expanding.some((each) => bytes.includes(each));
}
