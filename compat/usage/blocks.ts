import { readFileSync } from 'node:fs';

/** The pages whose every code block is run. */
export const PAGES = [
  'README.md',
  'docs/testing.md',
  'docs/testcontainers.md',
  'docs/security.md',
  'docs/cluster.md',
];

/** Its shell blocks need kcat and Java, so compat/security/recipes.test.ts runs them. */
export const RECIPES_PAGE = 'docs/security.md';

export interface Block {
  readonly language: string;
  /** Of the opening fence. */
  readonly line: number;
  readonly code: string;
}

/** Also indented ones and those in tildes, so that no way of writing a block escapes. */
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
