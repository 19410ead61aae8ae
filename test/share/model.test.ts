/**
 * A share partition against a model that keeps one entry for each offset. Members fetch and acknowledge at random, while
 * writes end late or fail, locks expire, the log is compacted and trimmed, and the leader crashes.
 */
import { expect, test } from 'vitest';
import { Dice } from '../../compat/harness/dice.ts';
import { resolveConfig } from '../../src/config/resolve.ts';
import { ManualClock } from '../../src/host/manual-clock.ts';
import { KafkaError } from '../../src/protocol/errors.ts';
import { acquire } from '../../src/share/acquire.ts';
import { shareSettings } from '../../src/share/settings.ts';
import { SharePartition } from '../../src/share/share-partition.ts';

const [AVAILABLE, ACQUIRED, ACKNOWLEDGED, ARCHIVING, ARCHIVED] = [0, 1, 2, 3, 4];
const [GAP, ACCEPT, RELEASE, REJECT, RENEW] = [0, 1, 2, 3, 4];
const [LOCK_MS, MAX_LOCKS, MAX_BATCH] = [1000, 100, 12];
const config = resolveConfig({ port: 0, dataDir: '/data' });

const offsetsOf = ({ firstOffset, lastOffset }) =>
  Array.from({ length: lastOffset - firstOffset + 1 }, (_, index) => firstOffset + index);
const settle = async () => {
  for (let turn = 0; turn < 8; turn++) await Promise.resolve();
};

class World {
  clock = new ManualClock();
  /** The log's batches, and the offsets that the log has lost. */
  log = [];
  logEnd = 0;
  lost = new Set();
  /** The model: `{ state, count, member, deadlineMs, isPending }` by offset. An offset without an entry is new. */
  records = new Map();
  stored = { startOffset: 0, records: new Map() };
  writes = [];
  letters = [];
  lettered = new Set();
  accepted = new Set();
  seen = { errors: 0, expiries: 0, failedWrites: 0, redeliveries: 0 };

  constructor(seed) {
    this.dice = new Dice(seed);
    this.limit = this.dice.between(2, 6);
    this.hasLetters = seed % 2 === 0;
    const overrides = new Map([
      ['share.record.lock.duration.ms', String(LOCK_MS)],
      ['share.partition.max.record.locks', String(MAX_LOCKS)],
      ['share.delivery.count.limit', String(this.limit)],
      ['errors.deadletterqueue.topic.name', this.hasLetters ? 'dlq.jobs' : ''],
    ]);
    const image = { configs: () => overrides, featureLevel: () => 2 };
    this.context = { config, clock: this.clock, image, fail: (error) => (this.bug = error) };
    this.settings = shareSettings(this.context, 'g');
    this.load();
  }

  /** Forgets all that is not stored, as a crash does. */
  load() {
    this.partition?.close();
    [this.writes, this.letters] = [[], []];
    const { startOffset, records } = this.stored;
    const kept = [...records].filter(([offset]) => offset >= startOffset).sort(([a], [b]) => a - b);
    this.records = new Map(kept.map(([offset, record]) => [offset, { ...record }]));
    const store = {
      write: (batches, { startOffset: from }) =>
        new Promise((end) => this.writes.push({ batches, from, end })),
    };
    const deadLetters = { write: (ranges) => new Promise((end) => this.letters.push({ ranges, end })) };
    const stateBatches = kept.map(([offset, { state, count }]) => ({
      firstOffset: offset,
      lastOffset: offset,
      deliveryState: state,
      deliveryCount: count,
    }));
    const parts = {
      context: this.context,
      key: { groupId: 'g', partition: 0 },
      store,
      deadLetters,
      onChange() {},
    };
    this.partition = new SharePartition(parts, { startOffset, stateBatches });
  }

  get start() {
    return this.partition.inFlight.startOffset;
  }

  isOffered(offset) {
    const record = this.records.get(offset);
    return !record || (record.state === AVAILABLE && !record.isPending);
  }

  append() {
    const firstOffset = this.logEnd;
    this.logEnd += this.dice.between(1, MAX_BATCH);
    this.log.push({ firstOffset, lastOffset: this.logEnd - 1 });
  }

  compact() {
    if (this.log.length < 2) return;
    const [removed] = this.log.splice(this.dice.below(this.log.length - 1), 1);
    for (const offset of offsetsOf(removed)) this.lost.add(offset);
  }

  trim() {
    const offset = Math.min(this.logEnd, this.start + this.dice.below(9));
    for (let below = this.start; below < offset; below++) this.lost.add(below);
    this.partition.inFlight.dropBelow(offset);
  }

  fetch() {
    const { dice, partition } = this;
    const { inFlight } = partition;
    if (inFlight.size >= MAX_LOCKS) inFlight.dropCompleted();
    let first = this.start;
    while (!this.isOffered(first)) first++;
    expect(inFlight.nextAvailable()).toBe(first);
    const readable = this.log.filter(({ lastOffset }) => lastOffset >= first).slice(0, dice.between(1, 6));
    if (readable.length === 0 || (inFlight.size >= MAX_LOCKS && first >= inFlight.endOffset)) return;

    const batches = {
      firstOffset: readable[0].firstOffset,
      clip: (offset) => Math.min(offset, readable.at(-1).lastOffset),
      overlapping: (range) =>
        readable.filter(
          (each) => each.lastOffset >= range.firstOffset && each.firstOffset <= range.lastOffset,
        ),
    };
    const [memberId, maxRecords, isRecordLimit] = [dice.pick(['a', 'b']), dice.between(1, 30), dice.oneIn(2)];
    const params = { memberId, maxRecords, isRecordLimit, batchSize: dice.between(1, 20) };
    const limits = { ...this.settings, lockDeadlineMs: partition.startLock(this.settings) };
    const ranges = acquire(inFlight, batches, params, limits);

    for (let offset = first; offset < batches.firstOffset; offset++)
      if (this.isOffered(offset)) this.records.set(offset, { state: ARCHIVED, count: 0, isMissing: true });
    const offsets = ranges.flatMap(offsetsOf);
    const offered = offsetsOf({ firstOffset: first, lastOffset: offsets.at(-1) ?? -1 }).filter((each) =>
      this.isOffered(each),
    );
    expect(offsets, 'the lowest offered offsets are acquired').toEqual(offered);
    if (first >= batches.firstOffset) expect(offsets[0]).toBe(first);
    if (isRecordLimit) expect(offsets.length).toBeLessThanOrEqual(maxRecords);
    for (const range of ranges) {
      for (const offset of offsetsOf(range)) {
        const count = (this.records.get(offset)?.count ?? 0) + 1;
        if (range.deliveryCount !== count || this.accepted.has(offset))
          expect.fail(`${offset} came back wrong`);
        if (count === this.limit && count > 2)
          expect(offsets, 'a last delivery is made alone').toEqual([offset]);
        if (count > 1) this.seen.redeliveries++;
        this.records.set(offset, { state: ACQUIRED, count, member: memberId, deadlineMs: this.deadlineMs() });
      }
    }
  }

  deadlineMs() {
    return this.clock.monotonicMs() + LOCK_MS;
  }

  unlock(record, type, isUndone) {
    const givesUp = type === REJECT || (type === RELEASE && record.count >= this.limit);
    const state = { [GAP]: ARCHIVED, [ACCEPT]: ACKNOWLEDGED, [RELEASE]: AVAILABLE }[type];
    Object.assign(record, { isPending: true, isUndone });
    record.state = givesUp ? (this.hasLetters ? ARCHIVING : ARCHIVED) : state;
  }

  held(test) {
    return [...this.records].filter(
      ([offset, each]) => offset >= this.start && each.state === ACQUIRED && test(each),
    );
  }

  async acknowledge() {
    const { dice } = this;
    const member = dice.pick(['a', 'b']);
    const own = this.held((record) => record.member === member);
    if (own.length === 0) return;
    const isOwn = (offset) =>
      this.records.get(offset)?.state === ACQUIRED && this.records.get(offset).member === member;
    const [firstOffset] = dice.pick(own);
    let lastOffset = firstOffset;
    while (isOwn(lastOffset + 1) && !dice.oneIn(12)) lastOffset++;
    if (dice.oneIn(5)) lastOffset++;
    const offsets = offsetsOf({ firstOffset, lastOffset });
    const types = (dice.oneIn(2) ? offsets : [0]).map(() =>
      dice.pick([GAP, ACCEPT, RELEASE, RELEASE, REJECT, RENEW]),
    );
    const batch = {
      firstOffset: BigInt(firstOffset),
      lastOffset: BigInt(lastOffset),
      acknowledgeTypes: types,
    };
    const done = this.partition.acknowledge(member, [batch]);
    if (!offsets.every(isOwn)) {
      this.seen.errors++;
      return expect(done).rejects.toBeInstanceOf(KafkaError);
    }
    const typeOf = (offset) => types[offset - firstOffset] ?? types[0];
    for (const offset of offsets) {
      if (typeOf(offset) === RENEW) this.records.get(offset).deadlineMs = this.deadlineMs();
      else this.unlock(this.records.get(offset), typeOf(offset), true);
    }
    done.then(
      () =>
        offsets.filter((offset) => typeOf(offset) === ACCEPT).forEach((offset) => this.accepted.add(offset)),
      () => {},
    );
  }

  leave() {
    for (const [, record] of this.held(({ member }) => member === 'a')) this.unlock(record, RELEASE, false);
    void this.partition.releaseMember('a');
  }

  tick() {
    this.clock.advance(this.dice.pick([1, 400, LOCK_MS]));
    for (const [, record] of this.held(({ deadlineMs }) => deadlineMs <= this.clock.monotonicMs())) {
      this.unlock(record, RELEASE, false);
      this.seen.expiries++;
    }
  }

  endWrite(fails = this.dice.oneIn(6)) {
    const { batches = [], from, end } = this.writes.shift() ?? {};
    if (end && fails) this.seen.failedWrites++;
    else if (end) this.stored.startOffset = Math.max(this.stored.startOffset, from);
    for (const batch of batches) {
      for (const offset of offsetsOf(batch)) {
        const record = this.records.get(offset);
        if (!fails)
          this.stored.records.set(offset, { state: batch.deliveryState, count: batch.deliveryCount });
        else if (record.isUndone) record.state = ACQUIRED;
        record.isPending = false;
      }
    }
    end?.(fails ? new KafkaError('COORDINATOR_NOT_AVAILABLE') : undefined);
  }

  endLetters() {
    const { ranges = [], end } = this.letters.shift() ?? {};
    for (const offset of ranges.flatMap(offsetsOf)) {
      expect(this.records.get(offset).state).toBe(ARCHIVING);
      Object.assign(this.records.get(offset), { state: ARCHIVED, isPending: true, isUndone: false });
      this.lettered.add(offset);
    }
    end?.();
  }

  check() {
    const { inFlight } = this.partition;
    const show = ({ state, count, member }) =>
      state === ARCHIVED ? 'archived' : `${state}#${count}${state === ACQUIRED ? member : ''}`;
    const actual = inFlight.runs.flatMap((run) =>
      offsetsOf(run)
        .filter(() => run.state !== AVAILABLE || run.deliveryCount > 0)
        .map(
          (offset) =>
            `${offset}:${show({ state: run.state, count: run.deliveryCount, member: run.memberId })}`,
        ),
    );
    const inModel = [...this.records].filter(([offset]) => offset >= this.start).sort(([a], [b]) => a - b);
    expect(actual.join(' ')).toBe(inModel.map(([offset, record]) => `${offset}:${show(record)}`).join(' '));
    for (let offset = this.checkedTo ?? 0; offset < this.start; offset++) {
      const { state, isPending } = this.records.get(offset) ?? {};
      const isDone = (state === ACKNOWLEDGED || state === ARCHIVED) && !isPending;
      if (!isDone && !this.lost.has(offset)) expect.fail(`The start offset has passed ${offset}`);
    }
    this.checkedTo = this.start;
    if (this.bug) throw this.bug;
  }
}

const STEPS = Object.entries({
  append: 12,
  fetch: 20,
  acknowledge: 25,
  endWrite: 28,
  endLetters: 6,
  tick: 4,
  leave: 1,
  compact: 2,
  trim: 1,
  load: 1,
}).flatMap(([step, weight]) => Array(weight).fill(step));

test('a share partition agrees with its model at every step, and finishes with every record', async () => {
  const seeds = Number(process.env.OTTLA_MODEL_SEEDS ?? 6);
  const totals = { errors: 0, expiries: 0, failedWrites: 0, redeliveries: 0, letters: 0 };
  for (let seed = 1; seed <= seeds; seed++) {
    const world = new World(seed);
    async function step(name, ...args) {
      try {
        await world[name](...args);
        await settle();
        world.check();
      } catch (cause) {
        throw new Error(`Seed ${seed} fails in ${name}: ${cause.message}`, { cause });
      }
    }
    for (let count = 0; count < 200; count++) await step(world.dice.pick(STEPS));
    for (let round = 0; world.start < world.logEnd; round++) {
      expect(round, `seed ${seed} makes no progress`).toBeLessThan(2000);
      await step('fetch');
      await step(round % 8 ? 'acknowledge' : 'tick');
      while (world.writes.length + world.letters.length > 0)
        await step(world.writes[0] ? 'endWrite' : 'endLetters', false);
      world.partition.inFlight.dropCompleted();
    }
    for (const [name, count] of Object.entries({ ...world.seen, letters: world.lettered.size }))
      totals[name] += count;
  }
  expect(Math.min(...Object.values(totals))).toBeGreaterThan(10);
});
