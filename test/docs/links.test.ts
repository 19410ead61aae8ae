import { execSync } from 'node:child_process';
import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { ROOT, temporaryDirectory } from '../cli/support.ts';

const GENERATED = new Set(['.git', 'node_modules', 'dist', 'ottla-data']);

/** Lists the files below a directory, by their relative paths with forward slashes. */
function listFiles(directory: string): string[] {
  return readdirSync(directory, { withFileTypes: true })
    .filter(({ name }) => !GENERATED.has(name))
    .flatMap((entry) =>
      entry.isDirectory()
        ? listFiles(path.join(directory, entry.name)).map((file) => `${entry.name}/${file}`)
        : [entry.name],
    );
}

function readWithoutCodeBlocks(file: string): string {
  return readFileSync(file, 'utf8').replaceAll(/^ *(`{3,}|~{3,})[^]*?^ *\1/gm, '');
}

/** Returns the anchors that GitHub gives to a page's headings. A repeated heading gets a number. */
function listAnchors(markdown: string): Set<string> {
  const anchors = new Set<string>();
  for (const [, heading] of markdown.matchAll(/^#+ (.*)/gm)) {
    const slug = heading
      .toLowerCase()
      .replaceAll(/[^\p{L}\p{N}_ -]/gu, '')
      .replaceAll(' ', '-');
    let anchor = slug;
    for (let count = 1; anchors.has(anchor); count++) anchor = `${slug}-${count}`;
    anchors.add(anchor);
  }
  return anchors;
}

/** Returns the relative links in the Markdown files among `files` that lead to none of `files`, or to no heading. */
function findDeadLinks(root: string, files: string[]): string[] {
  const read = (file: string) => readWithoutCodeBlocks(path.join(root, file));
  function isAlive(page: string, link: string): boolean {
    const [name, anchor] = decodeURI(link).split('#');
    const target = name === '' ? page : path.posix.join(page, '..', name).replace(/\/$/, '');
    if (!files.some((file) => file === target || file.startsWith(`${target}/`))) return false;
    return anchor === undefined || !target.endsWith('.md') || listAnchors(read(target)).has(anchor);
  }
  return files
    .filter((file) => file.endsWith('.md'))
    .flatMap((page) =>
      (read(page).match(/(?<=]\(|^\[.*]: )[^\s)]+/gm) ?? [])
        .filter((link) => !/^\w+:/.test(link) && !isAlive(page, link))
        .map((link) => `${page}: ${link}`),
    );
}

test('a link to a missing file or heading is found', () => {
  const root = temporaryDirectory();
  const alive = '[a](#the---from-flag) [b](a.md#the---from-flag-1) [c](https://example.com)';
  const dead = '[d](b.md) [e](#comment)\n\n[f]: A.md';
  const headings = '# The `--from` flag\n# The `--from` flag\n```sh\n# comment\n```';
  writeFileSync(path.join(root, 'a.md'), [headings, alive, dead].join('\n'));
  expect(findDeadLinks(root, ['a.md'])).toEqual(['a.md: b.md', 'a.md: #comment', 'a.md: A.md']);
});

test('every link in the repository leads to a file and a heading', () => {
  expect(findDeadLinks(ROOT, listFiles(ROOT))).toEqual([]);
});

test('every link in the package leads to a packed file', () => {
  // npm packs a copy without scripts, because `prepare` would rebuild dist/ while other tests use it.
  const cwd = temporaryDirectory();
  const filter = (source: string) => !GENERATED.has(path.basename(source));
  for (const name of ['README.md', 'LICENSE', ...manifest.files]) {
    const source = path.join(ROOT, name);
    if (existsSync(source)) cpSync(source, path.join(cwd, name), { recursive: true, filter });
  }
  writeFileSync(path.join(cwd, 'package.json'), JSON.stringify({ ...manifest, scripts: {} }));

  const report = execSync('npm pack --dry-run --json --offline --loglevel=error', { cwd, encoding: 'utf8' });
  const packed: string[] = JSON.parse(report)[0].files.map((file) => file.path);
  expect(packed).toContain('README.md');
  expect(findDeadLinks(cwd, packed)).toEqual([]);
});

test.each(['CONTRIBUTING.md', 'docs/internals/architecture.md', 'docs/internals/code-tour.md'])(
  'every source file that %s names exists',
  (page) => {
    const files = listFiles(ROOT).map((file) => `/${file}`);
    const named = readWithoutCodeBlocks(path.join(ROOT, page)).match(/(?<=`)[\w/-]+\.ts(?=`)/g);
    expect(named.filter((name) => !files.some((file) => file.endsWith(`/${name}`)))).toEqual([]);
  },
);
