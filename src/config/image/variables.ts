/** Translates the variables that count only inside the image, and reports those that have no effect. */
import { spawnSync } from 'node:child_process';
import { isBrokerSetting, suggestBrokerSetting } from '../broker-settings.ts';
import { BITNAMI_PREFIX, classifyVariables, settingName } from '../environment.ts';
import { Rank } from '../settings.ts';
import { escapeControls } from '../../host/wording.ts';
import type { Draft } from './draft.ts';
import { IMAGES } from './images.ts';

const COMMAND_TIMEOUT_MS = 10_000;

/** The image itself, Kubernetes and Docker's links set these, so the user would not know them. */
const AUTOMATIC = /^KAFKA_(HOME|(\w+_)?(SERVICE_(HOST|PORT\w*)|PORT_\d+_TCP\w*))$/;

/** Other code reads these, although they name no setting. */
const READ_ELSEWHERE = ['KAFKA_OPTS', 'KAFKA_CREATE_TOPICS_SEPARATOR', 'KAFKA_ENABLE_KRAFT'];

const nameOf = (variable: string): string => settingName(variable.replace(/^KAFKA_(CFG_)?/, ''));

/** Gives each setting the value in the file that its `*_FILE` variable names. */
export function readSecretFiles(draft: Draft): void {
  for (const fileVariable of draft.variables) {
    const [, variable] = /^(KAFKA_\w+)_FILE$/.exec(fileVariable) ?? [];
    if (variable === undefined) continue;
    if (['KAFKA_OPTS', 'KAFKA_KRAFT_CLUSTER_ID'].includes(variable)) {
      draft.input.environment[variable] = draft.takeSecret(variable);
    } else if (isBrokerSetting(nameOf(variable))) {
      const rank = variable.startsWith(BITNAMI_PREFIX) ? Rank.BITNAMI_VARIABLE : Rank.VARIABLE;
      draft.set(nameOf(variable), draft.takeSecret(variable) ?? '', rank, `the file of ${fileVariable}`);
    }
  }
}

/** Runs the command in a variable, and returns the one word that it prints. A failure is only a warning. */
function runCommand(draft: Draft, variable: string): string | undefined {
  // The command is not taken from `take`, which would strip quotes that belong to the shell.
  const command = draft.input.environment[variable];
  if (draft.take(variable) === undefined) return undefined;
  const { stdout, status } = spawnSync('bash', ['-c', command!], {
    encoding: 'utf8',
    env: { PATH: process.env.PATH, ...draft.input.environment },
    stdio: ['ignore', 'pipe', 'inherit'],
    timeout: COMMAND_TIMEOUT_MS,
  });
  if (status === 0 && /^\S+$/.test(stdout.trim())) return stdout.trim();
  draft.applied.pop();
  draft.warn(
    `${variable} failed, or did not print one word within ${COMMAND_TIMEOUT_MS / 1000} s, so it has no effect. This image may lack a program that it calls; write the result into the setting instead.`,
  );
  return undefined;
}

export function runCommands(draft: Draft): void {
  const host = runCommand(draft, 'HOSTNAME_COMMAND');
  const port = runCommand(draft, 'PORT_COMMAND');
  if (host !== undefined) draft.set('advertised.host.name', host, Rank.ALIAS, 'HOSTNAME_COMMAND');
  // A blank host and port 0 both stand for the listener's own address.
  const { environment } = draft.input;
  for (const variable of draft.variables.filter((each) => each.startsWith('KAFKA_'))) {
    environment[variable] = environment[variable]
      ?.replaceAll('_{HOSTNAME_COMMAND}', () => host ?? '')
      .replaceAll('_{PORT_COMMAND}', () => port ?? '0');
  }
  for (const [variable, name] of IMAGES.flatMap(({ commands }) => Object.entries(commands))) {
    const output = runCommand(draft, variable);
    if (output !== undefined) draft.set(name, output, Rank.ALIAS, `The output of ${variable}`);
  }
}

export function readAliases(draft: Draft): void {
  for (const [variable, name] of IMAGES.flatMap(({ aliases }) => Object.entries(aliases))) {
    if (isServiceLink(draft, variable)) continue;
    const text = draft.take(variable);
    if (text === undefined) continue;
    const isBothRoles = name === 'process.roles' && text === 'combined';
    draft.set(name, isBothRoles ? 'broker,controller' : text, Rank.ALIAS, variable);
  }
  // This is Debezium's name for wurstmeister's variable.
  if (!draft.read('KAFKA_CREATE_TOPICS'))
    draft.input.environment.KAFKA_CREATE_TOPICS = draft.take('CREATE_TOPICS');
}

/** Kubernetes sets a variable such as `KAFKA_PORT=tcp://10.0.0.1:9092` for each service. */
function isServiceLink(draft: Draft, variable: string): boolean {
  return variable.endsWith('_PORT') && draft.read(variable)?.startsWith('tcp://') === true;
}

/** Names the variables that are left and that nothing else applies or warns about. */
export function reportUnusedVariables(draft: Draft): void {
  const known = [...classifyVariables(draft.input.environment).applied, ...READ_ELSEWHERE];
  const unused = draft.variables.filter((variable) => {
    if (known.includes(variable) || AUTOMATIC.test(variable) || isServiceLink(draft, variable)) return false;
    if (!variable.startsWith('KAFKA_')) return IMAGES.some(({ unsupported }) => unsupported?.test(variable));
    // `environmentSettings` warns about these two kinds.
    return !variable.startsWith(BITNAMI_PREFIX) && suggestBrokerSetting(nameOf(variable)) === undefined;
  });
  if (unused.length > 0)
    draft.warn(`These variables have no effect in Ottla: ${escapeControls(unused.join(', '))}.`);
  if (draft.read('KAFKA_OPTS')?.includes('-javaagent'))
    draft.warn(
      'Ottla cannot run the Java agent in KAFKA_OPTS; it serves its own Prometheus metrics on port 9404.',
    );
}
