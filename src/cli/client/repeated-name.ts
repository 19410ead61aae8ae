/**
 * Returns the first name that occurs twice in one object of `json`, which must be valid JSON. `JSON.parse`
 * would silently keep only the last value of that name.
 */
export function findRepeatedName(json: string): string | undefined {
  const openObjects: Set<string>[] = [];
  let isInString = false;
  let [stringStart, stringEnd] = [0, 0];
  // The pattern matches single tokens, because a pattern for a whole string overflows the stack on a long
  // one.
  for (const { 0: token, index } of json.matchAll(/\\.|["{}:]/g)) {
    if (token === '"') {
      isInString = !isInString;
      if (isInString) stringStart = index;
      else stringEnd = index + 1;
    }
    if (isInString) continue;
    if (token === '{') openObjects.push(new Set());
    else if (token === '}') openObjects.pop();
    else if (token === ':') {
      const name = JSON.parse(json.slice(stringStart, stringEnd)) as string;
      const names = openObjects.at(-1)!;
      if (names.has(name)) return name;
      names.add(name);
    }
  }
  return undefined;
}
