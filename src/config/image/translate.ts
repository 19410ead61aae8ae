/**
 * Translates a container that was set up for one of Kafka's Docker images into input for `resolveConfig`. The plain
 * `KAFKA_*` settings need no translation, and are read by `../environment.ts`.
 *
 * The container does not say which image it was set up for, so the conventions of all five apply at once. `images.ts`
 * lists them. Outside Ottla's image, only Bitnami's `KAFKA_*` variables are translated, and no path of an image is read.
 */
import type { BrokerConfig } from '../broker-config.ts';
import { BITNAMI_PREFIX } from '../environment.ts';
import type { ConfigInput } from '../input.ts';
import { isBrokerOnly } from '../listeners.ts';
import { readBitnamiSasl, readBitnamiTls } from './bitnami.ts';
import { chooseDataDirectory, copyData, storedClusterId } from './data-directory.ts';
import { Draft } from './draft.ts';
import { readMountedProperties, readStorageFormat } from './files.ts';
import { DEBEZIUM } from './images.ts';
import {
  advertiseLocalhostToHost,
  applyConfluentLocalDefaults,
  listenOnDefaultPort,
  warnOfDockerSocket,
} from './listeners.ts';
import { readSchemaRegistryVariables } from './schema-registry.ts';
import { becomeDataOwner } from './user.ts';
import { readAliases, readSecretFiles, reportUnusedVariables, runCommands } from './variables.ts';

export interface Translation {
  readonly input: ConfigInput;
  /** The variables that the translation has applied. They are no longer in `input.environment`. */
  readonly applied: readonly string[];
  /** Lines for the log that are not warnings. */
  readonly notes: readonly string[];
  /**
   * Prepares the data directory and gives up root. Call it after `resolveConfig`, which may read secrets that only root
   * can read, and before the broker starts.
   */
  readonly enterContainer: (config: BrokerConfig, warn: (message: string) => void) => void;
}

/** Bitnami's cluster id and that of `kafka-storage format` are only for a directory that has none yet. */
function keepStoredClusterId(draft: Draft, formattedId: string | undefined): void {
  const { environment, dataDir, from } = draft.input;
  const directory = from?.[0] ?? dataDir ?? draft.settings().list('log.dirs')[0];
  const stored = directory === undefined ? undefined : storedClusterId(directory);
  const given = draft.read('KAFKA_KRAFT_CLUSTER_ID');
  if (stored === undefined) environment.CLUSTER_ID = formattedId ?? environment.CLUSTER_ID;
  else if (given !== undefined && given !== stored) {
    delete environment.KAFKA_KRAFT_CLUSTER_ID;
    draft.warn('KAFKA_KRAFT_CLUSTER_ID has no effect, because the data directory already has a cluster id.');
  }
}

function warnOfZooKeeper(draft: Draft): void {
  const settings = draft.settings();
  if (!settings.text('zookeeper.connect') || isBrokerOnly(settings)) return;
  draft.warn(
    'Ottla does not use ZooKeeper, so this broker is a cluster of its own, and tools that ask ZooKeeper will not find it.',
  );
}

export function translate(given: ConfigInput, { isInMemory }: { isInMemory: boolean }): Translation {
  const draft = new Draft(given);
  const { input, applied, notes, variables } = draft;
  const isBitnami = variables.some((each) => each.startsWith(BITNAMI_PREFIX));
  if (draft.root === undefined) {
    if (draft.read(`${BITNAMI_PREFIX}ADVERTISED_LISTENERS`)) listenOnDefaultPort(draft, true);
    readBitnamiSasl(draft, isBitnami);
    readBitnamiTls(draft);
    return { input, applied, notes, enterContainer: () => {} };
  }

  const isDebezium = variables.some((each) => Object.hasOwn(DEBEZIUM.aliases, each));
  // Bitnami's older releases require this variable for a PLAINTEXT listener. Ottla only warns of such a listener.
  const isOldBitnami = draft.take('ALLOW_PLAINTEXT_LISTENER') !== undefined;
  readMountedProperties(draft);
  readSecretFiles(draft);
  runCommands(draft);
  readAliases(draft);
  readSchemaRegistryVariables(draft);
  const formattedId = readStorageFormat(draft);

  warnOfDockerSocket(draft);
  warnOfZooKeeper(draft);
  applyConfluentLocalDefaults(draft);
  listenOnDefaultPort(draft, isBitnami || isOldBitnami || isDebezium);
  advertiseLocalhostToHost(draft);
  readBitnamiSasl(draft, isBitnami);
  readBitnamiTls(draft);

  const choice =
    isInMemory || input.from || input.dataDir !== undefined ? undefined : chooseDataDirectory(draft);
  input.dataDir ??= choice?.directory;
  keepStoredClusterId(draft, formattedId);
  reportUnusedVariables(draft);

  const enterContainer: Translation['enterContainer'] = (config, warn) => {
    const metadataDir = draft.settings().text('metadata.log.dir');
    const directories =
      isInMemory && !config.isScratchCopy ? [] : [...config.logDirs, ...(metadataDir ? [metadataDir] : [])];
    const reason = becomeDataOwner(directories, !config.isScratchCopy);
    if (reason !== undefined) warn(`The broker runs as root, because ${reason}.`);
    if (choice?.copyFrom === undefined) return;
    warn(
      `Copying the data from ${choice.copyFrom} to the volume at ${choice.directory}, where it is kept from now on.`,
    );
    copyData(choice.copyFrom, choice.directory);
  };
  return { input, applied, notes, enterContainer };
}
