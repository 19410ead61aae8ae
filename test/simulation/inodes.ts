/** Files and directories that know which of their changes have been synced, and what a power cut may do to the rest. */
import type { Dice } from '../../compat/harness/dice.ts';

const NO_BYTES: Buffer = Buffer.alloc(0);

/** A file's or directory's state as programs see it, its durable state, and the unsynced changes between the two. */
abstract class Inode<State, Change> {
  current: State;
  #durable: State;
  #unsynced: Change[] = [];
  #syncedCount = 0;

  constructor(current: State, durable: State) {
    this.current = current;
    this.#durable = durable;
  }

  change(change: Change): void {
    this.current = this.apply(this.current, change);
    this.#unsynced.push(change);
  }

  /**
   * Begins a sync. Calling the returned function completes it, which makes durable only the changes from before it
   * began.
   */
  beginSync(): () => void {
    const count = this.#syncedCount + this.#unsynced.length;
    return () => {
      for (; this.#syncedCount < count; this.#syncedCount++)
        this.#durable = this.apply(this.#durable, this.#unsynced.shift()!);
    };
  }

  cutPower(dice: Dice): void {
    if (this.#unsynced.length === 0) return;
    const fate = dice.pick(['none', 'all', 'all', 'first', 'any'] as const);
    const kept =
      fate === 'all' ? this.#unsynced : fate === 'none' ? [] : this.some(this.#unsynced, fate, dice);
    for (const change of kept) this.#durable = this.apply(this.#durable, change);
    this.#unsynced = [];
    this.current = this.copy(this.#durable);
  }

  protected abstract apply(state: State, change: Change): State;
  protected abstract copy(state: State): State;
  protected abstract some(changes: Change[], which: 'first' | 'any', dice: Dice): Change[];
}

/** A write. Without `bytes`, the change sets the file's size to `position`. */
interface FileChange {
  readonly position: number;
  readonly bytes?: Buffer;
}

export class File extends Inode<Buffer, FileChange> {
  modifiedMs = 0;

  constructor() {
    super(NO_BYTES, NO_BYTES);
  }

  protected apply(content: Buffer, { position, bytes }: FileChange): Buffer {
    if (!bytes && position <= content.length) return content.subarray(0, position);
    const changed = Buffer.allocUnsafe(Math.max(content.length, position + (bytes?.length ?? 0)));
    changed.set(content);
    if (position > content.length) changed.fill(0, content.length, position);
    if (bytes) changed.set(bytes, position);
    return changed;
  }

  /** No copy is needed, because a file's content is never changed in place. */
  protected copy(content: Buffer): Buffer {
    return content;
  }

  /**
   * Picks the changes that survive. A write may be torn, or may leave only zeros. Truncations keep their order among
   * the writes.
   */
  protected some(changes: FileChange[], which: 'first' | 'any', dice: Dice): FileChange[] {
    const reached = changes.slice(0, dice.between(1, changes.length));
    return reached.flatMap((change, index) => {
      const { position, bytes } = change;
      if (!bytes || (which === 'first' ? index < reached.length - 1 : !dice.oneIn(3))) return change;
      const part = bytes.subarray(0, dice.oneIn(2) ? 0 : dice.between(0, bytes.length));
      return { position, bytes: dice.oneIn(2) ? part : Buffer.concat([part], bytes.length) };
    });
  }
}

/** A creation has only `to`, a removal only `from`, and a rename both. */
interface EntryChange {
  readonly from?: string;
  readonly to?: string;
  readonly inode: File | Directory;
}

type Entries = Map<string, File | Directory>;

export class Directory extends Inode<Entries, EntryChange> {
  constructor() {
    super(new Map(), new Map());
  }

  override cutPower(dice: Dice): void {
    super.cutPower(dice);
    for (const inode of this.current.values()) inode.cutPower(dice);
  }

  protected apply(entries: Entries, { from, to, inode }: EntryChange): Entries {
    if (from !== undefined) entries.delete(from);
    if (to !== undefined) entries.set(to, inode);
    return entries;
  }

  protected copy(entries: Entries): Entries {
    return new Map(entries);
  }

  /** Picks the changes that survive. POSIX promises no order, so only the changes to one name keep theirs. */
  protected some(changes: EntryChange[], which: 'first' | 'any', dice: Dice): EntryChange[] {
    if (which === 'first') return changes.slice(0, dice.between(0, changes.length));
    const stuck = new Set<string>();
    return changes.filter(({ from, to }) => {
      const names = [from, to].filter((name) => name !== undefined);
      if (!dice.oneIn(3) && !names.some((name) => stuck.has(name))) return true;
      for (const name of names) stuck.add(name);
      return false;
    });
  }
}
