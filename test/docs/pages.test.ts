import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { node, ROOT, temporaryDirectory } from '../cli/support.ts';
import { blocksIn, blocksOf, PAGES, SHELL_GUIDES } from '../../compat/usage/blocks.ts';
import { createKafkaCopy } from './kafka-copy.ts';
import { WAIT_MS } from '../support/time-limit.ts';
import { wineLacks } from '../support/platform.ts';

const blocksOfPages = (pages: string[]) =>
  pages.flatMap((page) => blocksOf(page).map((block) => ({ page, ...block })));
const BLOCKS = blocksOfPages(PAGES);

/** A block that opens with a file's name is that file, for others to import. The rest are test files. */
const FILES = [...BLOCKS, ...blocksOfPages(['docs/reference/share-groups.md'])]
  .filter(({ language }) => language === 'ts')
  .map(({ page, line, code }) => ({
    name: /^\/\/ (\S+\.ts)\n/.exec(code)?.[1] ?? `${path.basename(page)}-${line}.test.ts`,
    code,
  }));

function projectOfBlocks(): string {
  const project = temporaryDirectory();
  for (const scope of ['@types', '@kafkajs'])
    mkdirSync(path.join(project, 'node_modules', scope), { recursive: true });
  for (const name of ['ottla', 'kafkajs', '@kafkajs/confluent-schema-registry', 'vitest', '@types/node']) {
    const source = name === 'ottla' ? ROOT : path.join(ROOT, 'node_modules', name);
    symlinkSync(source, path.join(project, 'node_modules', name), 'junction');
  }
  const { compilerOptions } = JSON.parse(readFileSync(path.join(ROOT, 'tsconfig.json'), 'utf8'));
  const write = (name: string, text: string) => writeFileSync(path.join(project, name), text);
  write('package.json', JSON.stringify({ type: 'module' }));
  write('tsconfig.json', JSON.stringify({ compilerOptions }));
  // vitest would compile a linked package afresh, as if it were the project's own source.
  write('vitest.config.js', 'export default { test: { server: { deps: { external: [/dist.index/] } } } };');
  for (const { name, code } of FILES) write(name, code);
  return project;
}

test('a block is found however it is written', () => {
  const markdown = 'a\r\n\r\n```ts\r\nb\r\n\r\n    c\r\n```\n- d\n  ~~~\n  e\n  ~~~\n\n    f\n';
  expect(blocksIn(markdown)).toEqual([
    { language: 'ts', line: 3, code: 'b\n\n    c\n' },
    { language: '', line: 9, code: '  e\n' },
    { language: '', line: 13, code: '    f' },
  ]);
});

test('every block has a way to be run', () => {
  // shell-guides.test.ts and compat/usage/shell-blocks.test.ts run the blocks that are not TypeScript.
  const languages = (page: string) => [
    'ts',
    'sh',
    ...(SHELL_GUIDES.includes(page) ? ['yaml', 'proto', 'text'] : []),
  ];
  expect(BLOCKS.filter(({ page, language }) => !languages(page).includes(language))).toEqual([]);
  const isImported = (name: string) => FILES.some(({ code }) => code.includes(`from './${name}'`));
  expect(FILES.filter(({ name }) => !name.endsWith('.test.ts') && !isImported(name))).toEqual([]);
});

test('the TypeScript blocks pass, and their types check', async () => {
  wineLacks('junctions');
  const cwd = projectOfBlocks();
  await createKafkaCopy(cwd);
  const tool = (script: string, ...args: string[]) =>
    node([path.join(ROOT, 'node_modules', script), ...args], { cwd, env: { NO_COLOR: '1' } }).ended;
  const flags = ['--pool=threads', '--no-isolate', '--maxWorkers=1', `--testTimeout=${WAIT_MS}`];

  const { code, stdout, stderr } = await tool('vitest/vitest.mjs', 'run', ...flags);
  expect(code, stdout + stderr).toBe(0);
  const count = FILES.filter(({ name }) => name.endsWith('.test.ts')).length;
  expect(stdout).toMatch(new RegExp(`Test Files +${count} passed \\(${count}\\)`));
  expect(await tool('typescript/bin/tsc')).toMatchObject({ code: 0, stdout: '' });
});
