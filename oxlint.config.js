/** The folders of src/, lowest first. A folder imports only from those before it. */
const LAYERS = [
  'host',
  'protocol',
  'schemas',
  'config',
  'storage',
  'network',
  'client',
  'metadata',
  'security',
  'replica',
  'coordinator',
  'controller',
  'controller-client',
  'share',
  'api',
  'broker',
  'cluster',
  'admin',
  'registry',
  'activity',
  'inspect',
  'testing',
  'http',
  'explore',
  'cli',
];

/** The top-level folders that hold code, lowest first, under the same rule. */
const TREES = ['src', 'compat', 'bench', 'test'];

/** Forbids the files below `folder` to import from these siblings of it. Each depth needs a pattern of its own. */
function forbid(folder, siblings) {
  const message = 'A folder imports only from those before it in oxlint.config.js.';
  return [1, 2, 3, 4, 5].map((depth) => {
    const regex = `^(\\.\\./){${depth}}(${siblings.join('|')})(/|$)`;
    return {
      files: [`${folder}/${'*/'.repeat(depth - 1)}*.{ts,tsx,js}`],
      rules: { 'no-restricted-imports': ['error', { patterns: [{ regex, message }] }] },
    };
  });
}

const outsideSource = ['index\\.ts', ...TREES.slice(1).map((tree) => `\\.\\./${tree}`)];
const layerRules = LAYERS.flatMap((layer, index) =>
  forbid(`src/${layer}`, [...LAYERS.slice(index + 1), ...outsideSource]),
);
const treeRules = ['compat', 'bench'].flatMap((tree) => forbid(tree, TREES.slice(TREES.indexOf(tree) + 1)));

export default {
  plugins: ['typescript', 'unicorn', 'oxc', 'import'],
  categories: { correctness: 'error' },
  ignorePatterns: ['dist', 'test/fixtures'],
  rules: {
    eqeqeq: 'error',
    'prefer-const': 'error',
    'import/no-cycle': ['error', { ignoreTypes: false }],
    'import/namespace': ['error', { allowComputed: true }],
    'typescript/no-explicit-any': 'error',
    'typescript/no-misused-promises': 'error',
    'typescript/explicit-function-return-type': ['error', { allowExpressions: true }],
    'unicorn/prefer-node-protocol': 'error',
  },
  overrides: [
    ...layerRules,
    ...treeRules,
    // The console runs in a browser, and knows the broker only through the HTTP API.
    ...forbid('src/console', [...LAYERS, ...outsideSource]),
    {
      files: ['test/**', '**/*.test.ts', '**/*.js'],
      rules: { 'typescript/explicit-function-return-type': 'off', 'typescript/no-explicit-any': 'off' },
    },
  ],
};
