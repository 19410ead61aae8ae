/** A snapshot as a tar archive of its data directory, for the download route and for `connectBroker`. */
import { join } from 'node:path';
import { createTarDecoder, createTarPacker, type TarHeader } from 'modern-tar';
import type { Location } from '../host/copy-tree.ts';
import { UserError } from '../host/errors.ts';
import { withFile } from '../host/files.ts';
import { quote } from '../host/wording.ts';

const CHUNK_BYTES = 256 * 1024;

/** Yields a header for each file and directory below the location, with `/` between the parts of its name. */
export function* listTree({ disk, path }: Location, prefix = ''): Generator<TarHeader> {
  for (const { name, isDirectory } of disk.list(path)) {
    const { sizeBytes, modifiedMs } = disk.stat(join(path, name))!;
    const mtime = new Date(modifiedMs);
    if (!isDirectory) yield { name: prefix + name, type: 'file', size: sizeBytes, mtime };
    else {
      yield { name: `${prefix}${name}/`, type: 'directory', size: 0, mtime };
      yield* listTree({ disk, path: join(path, name) }, `${prefix}${name}/`);
    }
  }
}

/** Yields the archive of a directory that does not change. A file is read only as fast as the archive is. */
export async function* packTree(location: Location): AsyncGenerator<Uint8Array> {
  const { readable, controller } = createTarPacker();
  async function fill(): Promise<void> {
    for (const header of listTree(location)) {
      const writer = controller.add(header).getWriter();
      for (let position = 0; position < header.size; position += CHUNK_BYTES) {
        const chunk = Buffer.alloc(Math.min(CHUNK_BYTES, header.size - position));
        withFile(location.disk, join(location.path, header.name), 'read', (file) =>
          file.read(chunk, position),
        );
        await writer.write(chunk);
      }
      await writer.close();
    }
    controller.finalize();
  }
  fill().catch((error: unknown) => controller.error(error));
  yield* readable;
}

/**
 * Writes an archive's files into a directory, and adds the names of that directory's new entries to `created`. Only
 * files and directories with plain names are accepted, so that nothing is written outside it.
 */
export async function unpackTree(
  archive: ReadableStream<Uint8Array>,
  { disk, path }: Location,
  created: Set<string>,
): Promise<void> {
  disk.makeDirectory(path);
  for await (const { header, body } of archive.pipeThrough(createTarDecoder({ strict: true }))) {
    const parts = header.name.replace(/\/$/, '').split('/');
    const isPlain = parts.every((part) => /^[\w.-]+$/.test(part) && !/^\.\.?$/.test(part));
    if (!isPlain || (header.type !== 'file' && header.type !== 'directory'))
      throw new UserError(
        'OTTLA_REFUSED',
        `The snapshot holds ${quote(header.name)}, which is not a broker's file; check the URL.`,
      );
    const target = join(path, ...parts);
    created.add(parts[0]!);
    if (header.type === 'directory') {
      disk.makeDirectory(target);
      await body.cancel();
      continue;
    }
    const file = disk.open(target, 'create');
    try {
      let position = 0;
      for await (const chunk of body) {
        file.write(Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length), position);
        position += chunk.length;
      }
      if (header.mtime) file.setModified(header.mtime.getTime());
    } finally {
      file.close();
    }
  }
}
