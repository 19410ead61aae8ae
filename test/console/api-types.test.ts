import fs from 'node:fs';
import { expect, test } from 'vitest';
import { API_TYPES_FILE, apiTypes } from '../../scripts/console/api-types.ts';

test("the console's types are those of today's API; `npm run schemas` writes them again", async () => {
  expect(fs.readFileSync(API_TYPES_FILE, 'utf8')).toBe(await apiTypes());
});
