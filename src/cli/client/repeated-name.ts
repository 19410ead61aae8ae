/** The first name that one object of `json` has twice. `JSON.parse` would keep only its last value. The JSON must be valid. */
export function repeatedName(json: string): string | undefined {
  const openObjects: Set<string>[] = [];
  let isInString = false;
  let [stringStart, stringEnd] = [0, 0];
  // Not a pattern for whole strings, which would run out of stack on a long one.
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
