/**
 * Splits a program into chunks at each dynamic `import()`, so that a start loads only the code that it runs. Each
 * module is in one chunk. What a start loads is gathered into a few chunks, because each file costs time to open.
 *
 * Rolldown does the splitting, and writes ES modules. Its CommonJS output would put a getter behind every use of
 * another chunk's export. So this file turns each ES module into a function (`Chunk` in src/host/link-chunks.ts) that
 * copies its imports into constants. That is correct as long as no module assigns to a variable that it has exported.
 */
import path from 'node:path';
import { transform } from 'esbuild';
import { build, type ChunkingContext, type CodeSplittingGroup } from 'rolldown';
import { parseSync, type ParseResult } from 'rolldown/utils';
import { root } from './root.ts';

export const TARGET = 'node20.19';
/** The chunks that hold a plain start. They keep their layout, for readable stack traces. */
const START_CHUNKS = ['main.cjs', 'shared.cjs', 'start.cjs'];
/** The values that the source declares, and the build fills in. */
export const DEFINED = { 'import.meta.url': '__filename', BUNDLED_PACKAGES: '"ottla/packages/"' };
const RUNTIME_CHUNK = 'rolldown-runtime.cjs';

export interface Program {
  /** The source of a function for each chunk, by file name. The entry's chunk is `main.cjs`. */
  readonly chunks: Map<string, string>;
  readonly exports: string[];
  /** The keys are the files that the chunks were made from, as in esbuild's metafile. */
  readonly inputs: object;
}

/** Returns the given modules and all that they import statically. */
function withImports(ids: string[], graph: ChunkingContext): Set<string> {
  const found = new Set(ids);
  for (const id of found) for (const each of graph.getModuleInfo(id)?.importedIds ?? []) found.add(each);
  return found;
}

/**
 * Gathers the modules that `ottla start` imports dynamically at every start. Those that another command needs too go
 * into `shared`, so that the other commands do not load the broker.
 */
function startGroups(entry: string, startModules: string[]): CodeSplittingGroup[] {
  const roots = startModules.map((file) => path.join(root, file));
  let sets: { start: Set<string>; others: Set<string> } | undefined;
  function analyse(graph: ChunkingContext): NonNullable<typeof sets> {
    const commands = [...withImports([path.join(root, entry)], graph)]
      .filter((id) => /[\\/]cli[\\/](commands|client)[\\/]/.test(id))
      .flatMap((id) => graph.getModuleInfo(id)?.dynamicallyImportedIds ?? [])
      .filter((id) => !roots.includes(id));
    return { start: withImports(roots, graph), others: withImports(commands, graph) };
  }
  return [
    {
      debugName: 'shared',
      name(id, graph) {
        sets ??= analyse(graph);
        return sets.start.has(id) && sets.others.has(id) ? 'shared' : null;
      },
    },
    { name: 'start', test: (id) => roots.includes(id) },
  ];
}

/**
 * Minifying removes the comments, which every start would have to scan, and escapes what is not ASCII. The second step
 * restores readable lines for stack traces.
 */
export async function withoutComments(code: string): Promise<string> {
  const minified = await transform(code, { target: TARGET, minifyWhitespace: true, legalComments: 'none' });
  return (await transform(minified.code, { target: TARGET })).code;
}

type StaticImport = ParseResult['module']['staticImports'][number];

function importAsConstants({ entries, moduleRequest }: StaticImport): string {
  const loaded = `require(${JSON.stringify(moduleRequest.value)})`;
  const isChunk = moduleRequest.value.startsWith('./');
  const named: string[] = [];
  let whole = '';
  for (const { importName, localName } of entries) {
    const name = importName.name ?? (isChunk && importName.kind === 'Default' ? 'default' : undefined);
    if (name === undefined) whole += `const ${localName.value} = ${loaded};`;
    else named.push(`${name}: ${localName.value}`);
  }
  return `${whole}const { ${named.join(', ')} } = ${loaded};`;
}

async function asFunction(fileName: string, source: string): Promise<string> {
  const { staticImports, dynamicImports } = parseSync(fileName, source, {
    sourceType: 'module',
  }).module;
  const edits = [
    ...staticImports.map((each) => ({ start: each.start, end: each.end, text: importAsConstants(each) })),
    ...dynamicImports.map(({ start, end, moduleRequest }) => {
      const id = source.slice(moduleRequest.start, moduleRequest.end);
      const asNamespace = id.startsWith('"./') ? '' : '.then((all) => ({ __proto__: all, default: all }))';
      return { start, end, text: `Promise.resolve(${id}).then(require)${asNamespace}` };
    }),
  ];
  let body = source;
  for (const { start, end, text } of edits.sort((a, b) => b.start - a.start))
    body = body.slice(0, start) + text + body.slice(end);
  // Rolldown writes a chunk's exports as a list, after a default export if the chunk is a CommonJS package. Any other
  // form of export is a syntax error in the next step.
  const fields: string[] = [];
  body = body
    .replace(/^export default (.*);$/m, (_, value: string) => (fields.push(`default: ${value}`), ''))
    .replace(/^export \{(.*)\};$/m, (_, list: string) => {
      fields.push(...(list.trim() ? [list.replaceAll(/([\w$]+) as ([\w$]+)/g, '$2: $1')] : []));
      return '';
    });
  return withoutComments(
    `(function (require, __filename) {'use strict';\n${body}\nreturn {${fields.join(',')}};\n})`,
  );
}

/** Rolldown's helpers are a few lines without state. Each chunk gets a copy, which saves every start a file. */
function withInlinedRuntime(chunks: Map<string, string>): Map<string, string> {
  const runtime = chunks.get(RUNTIME_CHUNK)?.replace(/;\s*$/, '');
  chunks.delete(RUNTIME_CHUNK);
  for (const [name, code] of chunks)
    chunks.set(
      name,
      code.replaceAll(`require("./${RUNTIME_CHUNK}")`, () => `${runtime}()`),
    );
  return chunks;
}

/** `startModules` are the files that every start imports dynamically. Addons stay outside: see src/host/addon.ts. */
export async function splitProgram(entry: string, startModules: string[] = []): Promise<Program> {
  let exports: string[] = [];
  const { output } = await build({
    cwd: root,
    input: { main: entry },
    platform: 'node',
    // The entry's chunk may also export what other chunks need from it.
    preserveEntrySignatures: 'allow-extension',
    // createRequire takes a path as well as a URL. Bundled packages have no directory of their own.
    transform: {
      target: TARGET,
      define: { ...DEFINED, __filename: '__filename', __dirname: 'undefined' },
    },
    write: false,
    checks: { bundlerTimings: false },
    plugins: [
      {
        // Zod keeps its settings on `globalThis`, where Ottla's copy would share them with the user's.
        name: 'private-zod',
        transform: {
          filter: { id: /[\\/]node_modules[\\/]zod[\\/]/, code: '__zod_global' },
          handler: (code) => `const globalThis = {};\n${code}`,
        },
      },
      {
        // Zod's messages in some 60 other languages would be a third of what the HTTP API's first request compiles.
        name: 'english-zod',
        load: {
          filter: { id: /[\\/]zod[\\/]v4[\\/]locales[\\/]index\.js$/ },
          handler: () => "export { default as en } from './en.js';",
        },
      },
      {
        name: 'entry-exports',
        generateBundle() {
          exports = this.getModuleInfo(path.join(root, entry))!.exports;
        },
      },
    ],
    output: {
      format: 'esm',
      entryFileNames: '[name].cjs',
      chunkFileNames: '[name].cjs',
      polyfillRequire: false,
      topLevelVar: true,
      codeSplitting: { groups: [{ name: 'main', tags: ['$initial'] }, ...startGroups(entry, startModules)] },
    },
  });
  const modules = output.filter((each) => each.type === 'chunk');
  const chunks = modules.map(
    async ({ fileName, code }) => [fileName, await asFunction(fileName, code)] as const,
  );
  const linked = withInlinedRuntime(new Map(await Promise.all(chunks)));
  // Most of the code that loads later is other packages', and without its layout the install is 1 MB smaller.
  const compact = { target: TARGET, minifyWhitespace: true, lineLimit: 200 };
  for (const [name, code] of linked)
    if (!START_CHUNKS.includes(name)) linked.set(name, (await transform(code, compact)).code);
  return {
    chunks: linked,
    exports,
    inputs: Object.fromEntries(
      modules
        .flatMap(({ moduleIds }) => moduleIds)
        .map((id) => [path.relative(root, id).replaceAll(path.sep, '/'), true]),
    ),
  };
}
