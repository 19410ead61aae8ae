/**
 * Gives up root in the container. Kafka's images run as user 1000, as 1001 or as root, and Docker creates a missing bind
 * mount for root, so no one user can write to every volume. The image therefore starts as root, and the broker becomes
 * the user who owns the data. No stored file changes its owner, so the former image can still use the volume.
 */
import { chownSync, existsSync, mkdirSync, readdirSync, realpathSync, type Stats, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { systemErrorCode } from '../../host/errors.ts';
import { META_PROPERTIES } from './data-directory.ts';

type Owner = Pick<Stats, 'uid' | 'gid'>;

/** The base image's user "node". */
const DEFAULT_OWNER: Owner = { uid: 1000, gid: 1000 };

/** Returns a path and its ancestors, with the root last. */
function withAncestors(path: string): string[] {
  return dirname(path) === path ? [path] : [path, ...withAncestors(dirname(path))];
}

function ownerOf(directory: string): Owner {
  const identity = join(directory, META_PROPERTIES);
  const nearest = withAncestors(identity).find(existsSync)!;
  const owner = statSync(nearest);
  return owner.uid === 0 && nearest !== identity ? DEFAULT_OWNER : owner;
}

/** Whether the user has these permission bits, of which 2 is to write and 1 is to enter. */
function allows(path: string, { uid, gid }: Owner, bits: number): boolean {
  const stats = statSync(path);
  const shift = stats.uid === uid ? 6 : stats.gid === gid ? 3 : 0;
  return ((stats.mode >> shift) & bits) === bits;
}

/** Creates a log directory for its owner, or gives an empty one to that user. */
function provide(directory: string, owner: Owner): void {
  for (const missing of withAncestors(directory)
    .filter((path) => !existsSync(path))
    .reverse()) {
    mkdirSync(missing);
    chownSync(missing, owner.uid, owner.gid);
  }
  const isEmpty = readdirSync(directory).every((name) => name === 'lost+found' || name.startsWith('.git'));
  // A link in a volume may point at any directory of the container, which must keep its owner.
  const isBehindLink = realpathSync(directory) !== resolve(directory);
  if (isEmpty && !isBehindLink && !allows(directory, owner, 3)) chownSync(directory, owner.uid, owner.gid);
}

/**
 * Becomes the owner of the first directory, or user 1000 if there is no data yet. The process stays root if root owns the
 * data, or if that user could not use all the directories. Returns the reason in that case.
 */
export function becomeDataOwner(directories: readonly string[], isWriting: boolean): string | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const owner = directories[0] === undefined ? DEFAULT_OWNER : ownerOf(directories[0]);
  if (owner.uid === 0) return 'root owns the data';
  try {
    for (const directory of directories) {
      if (isWriting) provide(directory, owner);
      const canEnter = withAncestors(directory)
        .filter(existsSync)
        .every((path) => allows(path, owner, 1));
      if (!canEnter || (isWriting && !allows(directory, owner, 3)))
        return `user ${owner.uid} cannot use a log directory`;
    }
    process.setgroups!([owner.gid]);
    process.setgid!(owner.gid);
    process.setuid!(owner.uid);
    return undefined;
  } catch (error) {
    // The container may lack the capabilities for this, as with `cap_drop: [ALL]`, or may have only one user id.
    const code = systemErrorCode(error);
    if (code === undefined) throw error;
    return `it cannot change to user ${owner.uid} (${code})`;
  }
}
