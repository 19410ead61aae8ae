/**
 * Reads what `JSON.parse` loses: a name that occurs twice, the digits of a number, and the order of names that look like
 * numbers. The text must be valid JSON. The patterns match single tokens, because a pattern for a whole string overflows
 * the stack on a long one.
 */

/** Returns the members of an object in their order, each with its value as it was written. */
export function membersOf(object: string): [name: string, text: string][] {
  const members: [string, string][] = [];
  let isInString = false;
  let [depth, nameStart, colonAt] = [0, 0, -1];
  for (const { 0: token, index } of object.matchAll(/\\.|["{}[\]:,]/g)) {
    if (token === '"') isInString = !isInString;
    if (isInString) continue;
    if (depth === 1 && token === ':') colonAt = index;
    else if (depth === 1 && (token === ',' || token === '}') && colonAt > nameStart) {
      const name = JSON.parse(object.slice(nameStart, colonAt)) as string;
      members.push([name, object.slice(colonAt + 1, index).trim()]);
      nameStart = index + 1;
    }
    if (token === '{' || token === '[') {
      if (depth++ === 0) nameStart = index + 1;
    } else if (token === '}' || token === ']') depth--;
  }
  return members;
}

/** Removes the white space between tokens, and changes nothing else. */
export function compactJson(json: string): string {
  let isInString = false;
  return json.replace(/\\.|"|[ \t\r\n]+/g, (token) => {
    if (token === '"') isInString = !isInString;
    return isInString || token === '"' ? token : '';
  });
}
