/** Finds the volume that a path of the container lies on, from Linux's table of mounts. */
import { existsSync, readFileSync } from 'node:fs';
import { sep } from 'node:path';
import type { Draft } from './draft.ts';
import { DEFAULT_DATA_PATH } from './images.ts';

export interface Volume {
  /** The mount point. */
  readonly path: string;
  /** Whether this is the anonymous volume that the image declares, which `docker compose down` leaves behind. */
  readonly isImagesOwn: boolean;
  readonly isReadOnly: boolean;
  /** Whether this is a tmpfs or a `tmp` directory of the host, which are not mounted to keep data. */
  readonly isTemporary: boolean;
}

/** Returns the mounts other than the container's own file system, with the innermost first. */
export function readVolumes(draft: Draft): Volume[] {
  const file = draft.path('/proc/self/mountinfo');
  const lines = existsSync(file) ? readFileSync(file, 'utf8').trim().split('\n') : [];
  return lines
    .flatMap((line) => {
      const [, , , source = '', escaped = '/', options = ''] = line.split(' ');
      const path = escaped.replace(/\\([0-7]{3})/g, (_, octal: string) =>
        String.fromCharCode(parseInt(octal, 8)),
      );
      if (path === '/') return [];
      // Engines name an anonymous volume with 64 hex digits.
      const isImagesOwn = path === DEFAULT_DATA_PATH && /\/[\da-f]{64}(\/_data)?$/.test(source);
      const isReadOnly = options.split(',').includes('ro');
      // The source of a whole file system, such as a tmpfs, is "/".
      return { path: draft.path(path), isImagesOwn, isReadOnly, isTemporary: /\/(tmp)?$/.test(source) };
    })
    .sort((one, other) => other.path.length - one.path.length);
}

export function volumeOf(volumes: readonly Volume[], path: string): Volume | undefined {
  return volumes.find((volume) => (path + sep).startsWith(volume.path + sep));
}
