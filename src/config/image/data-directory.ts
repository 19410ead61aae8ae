/**
 * Chooses the log directory in a container. Each Kafka image has its own data path, and a compose file shows which one
 * it means only by where it mounts a volume. So the choice is made from the container's mounts and their contents.
 */
import { cpSync, existsSync, readdirSync, renameSync, statSync } from 'node:fs';
import { hostname } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { escapeControls } from '../../host/wording.ts';
import type { Draft } from './draft.ts';
import { readProperties } from './files.ts';
import { type DataPath, DEFAULT_DATA_PATH, IMAGES, TMP_DATA_PATH } from './images.ts';
import { readVolumes, type Volume, volumeOf } from './mounts.ts';

export const META_PROPERTIES = 'meta.properties';

const holdsData = (directory: string): boolean => existsSync(join(directory, META_PROPERTIES));

export function storedClusterId(directory: string): string | undefined {
  return readProperties(join(directory, META_PROPERTIES)).get('cluster.id');
}

function newDirectory(draft: Draft, { path }: DataPath, nodeId = '1'): string {
  return draft.path(path.replace('{host}', hostname()).replace('{id}', nodeId));
}

/**
 * Returns the directories of this data path that hold data. A container's host name changes when it is replaced, so any
 * name matches. The directory with this container's name comes first, and then the one that was written last.
 */
function storedDirectories(draft: Draft, dataPath: DataPath, nodeId: string | undefined): string[] {
  const own = newDirectory(draft, dataPath, nodeId);
  const [, prefix] = /^(.*)\{/.exec(basename(dataPath.path)) ?? [];
  const siblings = prefix !== undefined && existsSync(dirname(own)) ? readdirSync(dirname(own)) : [];
  const others = siblings
    .filter((name) => name.startsWith(prefix!) && name !== basename(own))
    .map((name) => join(dirname(own), name))
    .filter(holdsData)
    .filter((directory) => {
      // Several brokers may share the volume.
      const stored = readProperties(join(directory, META_PROPERTIES));
      return nodeId === undefined || nodeId === (stored.get('node.id') ?? stored.get('broker.id'));
    })
    .sort((one, other) => statSync(other).mtimeMs - statSync(one).mtimeMs);
  return holdsData(own) ? [own, ...others] : others;
}

const DATA_PATHS = IMAGES.flatMap((image) => image.dataPaths);

function warnOfUnusedData(draft: Draft, used: readonly string[], stored: readonly string[]): void {
  const others = stored.filter((each) => !used.includes(each));
  if (others.length === 0) return;
  draft.warn(
    escapeControls(
      `Using the data in ${used.join(', ')}, and not that in ${others.join(', ')}; to choose, set KAFKA_LOG_DIRS.`,
    ),
  );
}

interface Choice {
  readonly directory: string;
  /** A directory whose data must be copied to `directory` before the broker starts. */
  readonly copyFrom?: string;
}

/** Returns the directory on a volume of the user's that is at one of the images' data paths, if there is one. */
function chooseVolume(
  draft: Draft,
  volumes: readonly Volume[],
  stored: readonly string[],
  nodeId: string | undefined,
): Choice | undefined {
  const anonymous = stored.find((directory) => volumeOf(volumes, directory)?.isImagesOwn);
  const directory = stored.find((each) => volumeOf(volumes, each)?.isImagesOwn === false);
  if (directory !== undefined) {
    warnOfUnusedData(draft, [directory], stored);
    return { directory };
  }
  for (const dataPath of DATA_PATHS) {
    const empty = newDirectory(draft, dataPath, nodeId);
    const volume = volumeOf(volumes, empty);
    if (!volume || volume.isImagesOwn || volume.isReadOnly) continue;
    if (dataPath.volumes.some((path) => draft.path(path) === volume.path))
      return { directory: empty, copyFrom: anonymous };
  }
  const tmp = volumes.find(({ path }) => path === draft.path('/tmp'));
  if (!tmp || tmp.isTemporary || tmp.isReadOnly) return undefined;
  return { directory: draft.path(TMP_DATA_PATH), copyFrom: anonymous };
}

/** Returns undefined if the directories that the settings name are to be used. */
export function chooseDataDirectory(draft: Draft): Choice | undefined {
  const settings = draft.settings();
  const volumes = readVolumes(draft);
  const nodeId = ['node.id', 'broker.id']
    .map((name) => settings.text(name))
    .find((id) => /^\d+$/.test(id ?? ''));
  const stored = DATA_PATHS.flatMap((dataPath) => storedDirectories(draft, dataPath, nodeId));
  const defaultDirectory = draft.path(DEFAULT_DATA_PATH);
  const name = ['log.dirs', 'log.dir'].find((each) => settings.text(each));
  if (name === undefined)
    return chooseVolume(draft, volumes, stored, nodeId) ?? { directory: defaultDirectory };

  const named = settings.list(name).map((directory) => resolve(directory));
  if (named.every((directory) => volumeOf(volumes, directory)?.isImagesOwn === false)) {
    if (!named.some(holdsData)) warnOfUnusedData(draft, named, stored);
    return undefined;
  }
  // Many compose files mount a volume at one image's data path, and copy log.dirs from an example for another.
  const label = settings.label(name);
  const isMovable = named.length === 1 && !settings.text('metadata.log.dir');
  const choice = isMovable ? chooseVolume(draft, volumes, stored, nodeId) : undefined;
  if (choice) {
    draft.warn(
      escapeControls(
        `${label} is on none of your volumes, so the data is kept in ${choice.directory}, which is.`,
      ),
    );
    const isCopied = holdsData(named[0]!) && !holdsData(choice.directory);
    return isCopied ? { directory: choice.directory, copyFrom: named[0] } : choice;
  }
  if (!named.some(holdsData)) {
    // The anonymous volume has data from a start without this setting. It outlasts the container, and log.dirs would not.
    if (isMovable && !volumeOf(volumes, named[0]!) && holdsData(defaultDirectory)) {
      draft.warn(`${label} is on none of your volumes, so the data stays in ${defaultDirectory}.`);
      return { directory: defaultDirectory };
    }
    warnOfUnusedData(draft, named, stored);
  }
  if (named.some((directory) => !volumeOf(volumes, directory)))
    draft.warn(
      `${label} is not on a volume, so the data will be lost with the container; mount a volume there.`,
    );
  return undefined;
}

/**
 * Copies a log directory. `meta.properties` appears last, so a copy that was interrupted does not count as data, and the
 * next start copies again.
 */
export function copyData(from: string, to: string): void {
  const identity = join(from, META_PROPERTIES);
  cpSync(from, to, { recursive: true, preserveTimestamps: true, filter: (path) => path !== identity });
  cpSync(identity, join(to, `${META_PROPERTIES}.tmp`));
  renameSync(join(to, `${META_PROPERTIES}.tmp`), join(to, META_PROPERTIES));
}
