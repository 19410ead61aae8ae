/** These tests make `node:fs` refuse what Windows refuses, so they run on every platform. */
import fs from 'node:fs';
import { join, sep } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { realHost } from '../../src/broker/real-host.ts';
import { resolveConfig } from '../../src/config/resolve.ts';
import { realClock } from '../../src/host/clock.ts';
import { systemError } from '../../src/host/errors.ts';
import { readFile, replaceFile, syncFile, writeFile } from '../../src/host/files.ts';
import { ManualClock } from '../../src/host/manual-clock.ts';
import { realDisk } from '../../src/host/real-disk.ts';
import { WindowsDisk } from '../../src/host/windows-disk.ts';
import { DeleteRecords } from '../../src/protocol/messages/delete-records.ts';
import { DeleteTopics } from '../../src/protocol/messages/delete-topics.ts';
import { brokerOn } from '../support/broker.ts';
import { batchOf, namesIn, tempDir } from '../support/fixtures.ts';

/** Replaces a function until the test ends. `instead` gets the real function before the arguments. */
function intercept(owner, name, instead) {
  const real = owner[name];
  const spy = vi.spyOn(owner, name).mockImplementation((...args) => instead(real, ...args));
  onTestFinished(() => spy.mockRestore());
}

/** Makes the next `refusals.count` calls of the function fail. */
function refuse(owner, name, code, count) {
  const refusals = { count };
  intercept(owner, name, (real, ...args) => {
    if (refusals.count-- > 0) throw systemError(code, name, args[0]);
    return real(...args);
  });
  return refusals;
}

/** Returns a disk whose pauses move a manual clock, and a directory that holds the file `a`. */
function setUp() {
  const [root, clock] = [tempDir(), new ManualClock()];
  const startMs = clock.monotonicMs();
  writeFile(realDisk, join(root, 'a'), 'old');
  return {
    root,
    clock,
    disk: new WindowsDisk(clock, (pauseMs) => clock.advance(pauseMs)),
    at: (name) => join(root, name),
    pausedMs: () => clock.monotonicMs() - startMs,
  };
}

test.each([
  ['win32', true],
  ['linux', false],
  ['darwin', false],
])('a broker on %s tries a refused rename again: %s', (platform, triesAgain) => {
  const config = resolveConfig({ dataDir: tempDir() });
  const spy = vi.spyOn(process, 'platform', 'get').mockReturnValue(platform);
  const { disk } = realHost(config, false);
  spy.mockRestore();
  refuse(fs, 'renameSync', 'EPERM', 1);
  const replace = expect(() => replaceFile(disk, join(config.logDirs[0], 'a'), 'new'));
  (triesAgain ? replace.not : replace).toThrow('EPERM');
});

describe('while another program holds a file', () => {
  describe.each(['EPERM', 'EBUSY'])('and Windows answers %s', (code) => {
    test.each([
      ['rename', 'renameSync', ({ disk, at }) => disk.rename(at('a'), at('b')), ['b']],
      ['removal', 'unlinkSync', ({ disk, at }) => disk.remove(at('a')), []],
      ['creation', 'openSync', ({ disk, at }) => writeFile(disk, at('b'), ''), ['a', 'b']],
      ['release of a lock', 'unlinkSync', ({ disk, at }) => disk.lock(at('.lock')).release(), ['a']],
    ])('a %s waits for it', (_, call, act, names) => {
      const state = setUp();
      refuse(fs, call, code, 3);
      act(state);
      expect(namesIn(realDisk, state.root)).toEqual(names);
      expect(state.pausedMs()).toBe(1 + 2 + 4);
    });
  });

  test.each(['EPERM', 'EBUSY', 'ENOTEMPTY'])('the removal of a tree outlasts %s', async (code) => {
    const { root } = setUp();
    refuse(fs.promises, 'rm', code, 2);
    await new WindowsDisk(realClock).removeTree(root);
    expect(fs.existsSync(root)).toBe(false);
  });

  test('the removal of a tree gives up in the end', async () => {
    refuse(fs.promises, 'rm', 'EBUSY', Infinity);
    const disk = new WindowsDisk({ after: (_, task) => realClock.after(0, task) });
    await expect(disk.removeTree('held')).rejects.toThrow('EBUSY');
  });

  test('any other failure is reported at once', () => {
    const { disk, at, pausedMs } = setUp();
    expect(() => disk.rename(at('missing'), at('b'))).toThrow('ENOENT');
    expect(pausedMs()).toBe(0);
  });

  test('refusals that last cost two seconds once, for any number of files and attempts', () => {
    const { disk, at, clock, pausedMs } = setUp();
    const refusals = refuse(fs, 'unlinkSync', 'EPERM', Infinity);
    const removeAll = () => {
      for (const name of 'abcdef') expect(() => disk.remove(at(name))).toThrow('EPERM');
    };
    removeAll();
    expect(pausedMs()).toBe(2047);
    clock.advance(60_000);
    removeAll();
    expect(pausedMs()).toBe(62_047);

    // A path gets its pauses back after a success.
    for (const count of [0, 1]) {
      refusals.count = count;
      disk.remove(at('a'));
    }
    expect(pausedMs()).toBe(62_048);
  });
});

/**
 * Refuses to replace or remove an open file, and to rename a directory that holds one. The background syncs of the files
 * that `isSlow` accepts stay queued until `runQueued` is called.
 */
function refuseOpenFiles(isSlow) {
  const [paths, queued] = [new Map(), new Map()];
  intercept(fs, 'openSync', (open, path, ...rest) => {
    const fd = open(path, ...rest);
    // On Windows, the broker never opens a directory to sync it.
    if (fs.fstatSync(fd).isFile()) paths.set(fd, path);
    return fd;
  });
  intercept(fs, 'closeSync', (close, fd) => (paths.delete(fd), close(fd)));
  intercept(fs, 'fsync', (fsync, fd, done) => {
    if (isSlow(paths.get(fd))) queued.set(paths.get(fd), () => fsync(fd, done));
    else fsync(fd, done);
  });
  for (const name of ['renameSync', 'unlinkSync']) {
    intercept(fs, name, (real, ...targets) => {
      const isBelow = (path) => targets.some((target) => (path + sep).startsWith(target + sep));
      if ([...paths.values()].some((path) => isBelow(path) && !path.endsWith('.lock')))
        throw systemError('EPERM', name, targets[0]);
      return real(...targets);
    });
  }
  function runQueued() {
    isSlow = () => false;
    for (const run of queued.values()) run();
  }
  return { queued, runQueued };
}

describe('while the broker syncs a file in the background', () => {
  test('the file is synced and closed before it is replaced, and its descriptor is closed once', async () => {
    const { disk, at, pausedMs } = setUp();
    const { runQueued } = refuseOpenFiles(() => true);
    let syncCount = 0;
    intercept(fs, 'fsyncSync', (fsync, fd) => (syncCount++, fsync(fd)));
    const synced = syncFile(disk, at('a'));
    replaceFile(disk, at('a'), 'new');
    expect([String(readFile(disk, at('a'))), syncCount, pausedMs()]).toEqual(['new', 1, 0]);

    const heir = disk.open(at('a'), 'read');
    runQueued();
    await synced;
    expect(heir.size()).toBe(3);
    heir.close();
  });

  test.each(['fsyncSync', 'fsync'])('a failure of the disk in %s still fails the sync', async (name) => {
    const { disk, at } = setUp();
    const failure = systemError('EIO', 'fsync', at('a'));
    intercept(fs, name, (_, __, done) => {
      if (!done) throw failure;
      setImmediate(() => done(failure));
    });
    const synced = syncFile(disk, at('a'));
    disk.remove(at('a'));
    await expect(synced).rejects.toBe(failure);
  });

  /** Returns a broker that has stored two records in `t`, and whose sync of the partition's file does not end. */
  async function brokerSyncing(fileName) {
    const dataDir = tempDir();
    let isArmed = false;
    const { queued, runQueued } = refuseOpenFiles((path) => isArmed && path?.endsWith(join('t-0', fileName)));
    const started = await brokerOn({ disk: new WindowsDisk(realClock), dataDir, topics: { t: {} } });
    const { log } = started.broker.node.replicas.all().find((each) => each.log.directory.endsWith('t-0'));
    await started.client.produce('t', batchOf(['a', 'b', 'c']));
    log.maybeIncrementLogStartOffset(1);
    isArmed = true;
    void log.flush();
    await expect.poll(() => queued.size).toBe(1);
    onTestFinished(runQueued);
    return { ...started, log };
  }

  test('its topic can be deleted, and created again', async () => {
    const { client, root, lines } = await brokerSyncing('00000000000000000000.log');
    await client.call(DeleteTopics, 5, { topicNames: ['t'] });
    expect(fs.existsSync(join(root, 't-0'))).toBe(false);
    await client.create('t');
    expect(await client.produce('t', batchOf(['new']))).toMatchObject({ errorCode: 0, baseOffset: 0n });
    expect(lines).toEqual([]);
  });

  test('DeleteRecords can replace the leader epoch checkpoint', async () => {
    const { client, log, lines } = await brokerSyncing('leader-epoch-checkpoint');
    const partitions = [{ partitionIndex: 0, offset: 2n }];
    void client.call(DeleteRecords, 2, { topics: [{ name: 't', partitions }], timeoutMs: 30_000 });
    await expect.poll(() => log.startOffset).toBe(2);
    expect(fs.readFileSync(join(log.directory, 'leader-epoch-checkpoint'), 'latin1')).toBe('0\n1\n0 2\n');
    expect(lines).toEqual([]);
  });
});

test('a topic can be deleted while a Fetch response holds a segment that awaits removal', async () => {
  const dataDir = tempDir();
  refuseOpenFiles(() => false);
  const { broker, client, root, lines } = await brokerOn({
    disk: new WindowsDisk(realClock),
    dataDir,
    topics: { t: {} },
  });
  const { log } = broker.node.replicas.all().find((each) => each.log.directory.endsWith('t-0'));
  await client.produce('t', batchOf(['a']));
  const { file } = log.segments.active;
  log.roll();
  log.maybeIncrementLogStartOffset(1);
  expect(log.deleteSegmentBeforeStart()).toBe(true);
  file.open();

  await client.call(DeleteTopics, 5, { topicNames: ['t'] });
  expect(fs.existsSync(join(root, 't-0'))).toBe(false);
  expect(lines).toEqual([]);
});
