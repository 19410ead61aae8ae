import { readdirSync, readFileSync } from 'node:fs';

/** The pages whose every code block is run. The guide to compose is left out, because its commands need Docker. */
export const PAGES = [
  'README.md',
  ...readdirSync(new URL('../../docs/guides', import.meta.url))
    .filter((name) => name !== 'replace-compose.md')
    .map((name) => `docs/guides/${name}`),
];

/** test/docs/shell-guides.test.ts runs the commands of these pages, with their files and expected output. */
export const SHELL_GUIDES = [
  'docs/guides/develop-locally.md',
  'docs/guides/debug-real-data.md',
  'docs/guides/replace-schema-registry.md',
];

/** The shell blocks of this page need kcat and Java, so compat/security/recipes.test.ts runs them. */
export const RECIPES_PAGE = 'docs/guides/secure-a-broker.md';

export interface Block {
  readonly language: string;
  /** The line number of the opening fence. */
  readonly line: number;
  readonly code: string;
}

/** Finds the code blocks, also indented ones and those in tildes, so that none escapes being run. */
export function blocksIn(markdown: string): Block[] {
  const text = markdown.replaceAll('\r\n', '\n');
  const block = /^[ >]*(`{3,}|~{3,})(.*)\n([^]*?)^[ >]*\1$|(?<=\n\n)^(?: {4}|\t).*/gm;
  return [...text.matchAll(block)].map(({ 0: whole, 2: language = '', 3: code = whole, index }) => ({
    language,
    line: text.slice(0, index).split('\n').length,
    code,
  }));
}

export function blocksOf(page: string): Block[] {
  return blocksIn(readFileSync(new URL(`../../${page}`, import.meta.url), 'utf8'));
}
