/** The dialogs that export records to a file, and that replay them into a topic. Closing one stops its work. */
import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { call } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import type { ShownRecord, TopicDetails } from '../../api/types.ts';
import { Segmented } from '../../ui/button.tsx';
import { FormDialog, textOf } from '../../ui/dialog.tsx';
import { saveFile } from '../../ui/download.ts';
import { Checkbox, Field } from '../../ui/form.tsx';
import { plural } from '../../ui/format.ts';
import { Notice } from '../../ui/states.tsx';
import { FORMATS, headerFields } from './files.ts';
import { heldBackOffsets, type RecordQuery } from './query.ts';
import { wholeRecords } from './transfer.ts';

interface Props {
  topic: TopicDetails;
  query: RecordQuery;
  selected: readonly ShownRecord[];
  onClose: () => void;
}

interface Transfer {
  /** Says which records are meant, and then how far the work has come. */
  readonly summary: JSX.Element;
  readonly signal: AbortSignal;
  /** Passes all the records to `take`, in order, and resolves with their number. */
  readonly run: (take: (records: ShownRecord[]) => Promise<void> | void) => Promise<number>;
}

function scopeOf({ topic, query: { selection, filter } }: Props, selected: readonly ShownRecord[]): string {
  if (selected.length > 0) return `The ${plural(selected.length, 'selected record')}, oldest first.`;
  const source = selection.partition ? `partition ${selection.partition[0]}` : topic.topic;
  const extras = selection.include?.filter((extra) => extra !== 'markers') ?? [];
  const also = extras.length > 0 ? `, including those of ${extras.join(' and ')} transactions` : '';
  return `All records of ${source}${filter ? ' that match the search' : ''}${also}, oldest first. For fewer, select them in the list.`;
}

function useTransfer(props: Props): Transfer {
  const [closed] = useState(() => new AbortController());
  // The list drops its selection when records are deleted, and that must not widen an open dialog to the whole topic.
  const [selected] = useState(props.selected);
  const [done, setDone] = useState<{ count: number; progress: number }>();
  useEffect(() => () => closed.abort(new Error('The export was cancelled, and no file was saved.')), []);
  const heldBack = selected.length > 0 ? 0 : heldBackOffsets(props.topic, props.query);
  return {
    signal: closed.signal,
    summary: done ? (
      <div class="row">
        <progress class="grow" aria-label="Progress" value={done.progress} />
        {plural(done.count, 'record')}
      </div>
    ) : (
      <>
        <p>{scopeOf(props, selected)}</p>
        {heldBack > 0 && (
          <Notice tone="warn">
            This leaves out {plural(heldBack, 'offset')} behind an open transaction. Wait for its end, or also
            show open transactions in the list.
          </Notice>
        )}
      </>
    ),
    async run(take) {
      let count = 0;
      try {
        for await (const { records, progress } of wholeRecords(props.query, selected, closed.signal)) {
          if (records.length > 0) await take(records);
          setDone({ count: (count += records.length), progress });
        }
        return count;
      } finally {
        setDone(undefined);
      }
    },
  };
}

export function ExportDialog(props: Props): JSX.Element {
  const { topic } = props.topic;
  const [extension, setExtension] = useState<keyof typeof FORMATS>('jsonl');
  const { summary, run } = useTransfer(props);
  async function save(): Promise<string> {
    const { head, lines } = FORMATS[extension];
    // A browser can move a Blob to its disk, so a large export does not fill the tab's memory.
    const parts = [new Blob([head])];
    const count = await run((records) => void parts.push(new Blob([lines(topic, records)])));
    saveFile(`${topic}.${extension}`, new Blob(parts));
    return `Exported ${plural(count, 'record')}.`;
  }
  return (
    <FormDialog title="Export records" submitLabel="Export records" onSubmit={save} onClose={props.onClose}>
      {summary}
      <div class="field">
        <Segmented
          label="Format"
          options={
            [
              ['jsonl', 'JSON lines'],
              ['csv', 'CSV'],
            ] as const
          }
          value={extension}
          onChange={setExtension}
        />
        <p class="muted small">
          {extension === 'csv' ? (
            'For spreadsheets. A cell that could start a formula gets an apostrophe in front.'
          ) : (
            <>
              Holds the exact bytes, and <code>ottla produce --json</code> reads it back.
            </>
          )}
        </p>
      </div>
    </FormDialog>
  );
}

export function ReplayDialog(props: Props): JSX.Element {
  const [keepsPartitions, setKeepsPartitions] = useState(false);
  const [keepsTimestamps, setKeepsTimestamps] = useState(false);
  const { summary, signal, run } = useTransfer(props);
  const topics = useApi('GET /api/topics', {}, { everyMs: false }).data?.topics ?? [];

  // For each target, the last offset of each partition that was stored there. A second attempt goes on after those.
  const [attempts] = useState(() => new Map<string, { count: number; lastOffsets: Map<number, number> }>());

  async function replay(form: FormData): Promise<string> {
    const topic = textOf(form, 'topic').trim();
    // Producing would create a topic whose name was mistyped.
    const target = (await call('GET /api/topics', {})).topics.find((each) => each.topic === topic);
    if (!target) throw new Error(`There is no topic ${topic}; choose one from the list, or create it first.`);
    if (keepsPartitions && target.partitions < props.topic.partitions.length)
      throw new Error(
        `${topic} has only ${plural(target.partitions, 'partition')}, so the records cannot keep theirs.`,
      );
    const done = attempts.get(target.id) ?? { count: 0, lastOffsets: new Map<number, number>() };
    attempts.set(target.id, done);
    try {
      await run(async (portion) => {
        const shown = portion.filter(
          ({ partition, offset }) => offset > (done.lastOffsets.get(partition) ?? -1),
        );
        if (shown.length === 0) return;
        const records = shown.map(({ key, value, headers, partition, timestamp }) => ({
          key,
          value,
          ...headerFields(headers),
          // Records without a key stay together by their source partition, and so keep their order.
          partition: keepsPartitions || key === null ? partition % target.partitions : undefined,
          timestamp: keepsTimestamps ? Number(timestamp) : undefined,
        }));
        await call('POST /api/topics/{topic}/records', { topic, body: { records } });
        done.count += records.length;
        for (const { partition, offset } of shown) done.lastOffsets.set(partition, offset);
      });
    } catch (error) {
      const stored = `The replay stopped after ${plural(done.count, 'record')}.`;
      if (signal.aborted) return stored;
      throw done.count > 0
        ? new Error(`${stored} ${(error as Error).message} Another attempt goes on from there.`)
        : error;
    }
    return `Replayed ${plural(done.count, 'record')} into ${topic}.`;
  }

  return (
    <FormDialog title="Replay records" submitLabel="Replay records" onSubmit={replay} onClose={props.onClose}>
      {summary}
      <Field label="Into the topic" hint="Keys, values and headers are copied byte for byte.">
        <input name="topic" list="records-topics" required autocomplete="off" spellcheck={false} />
      </Field>
      <datalist id="records-topics">
        {topics.map(({ topic }) => (
          <option key={topic} value={topic} />
        ))}
      </datalist>
      <div class="records-part">
        <Checkbox
          label="Keep partition numbers, instead of hashing the keys"
          checked={keepsPartitions}
          onChange={setKeepsPartitions}
        />
        <Checkbox
          label="Keep timestamps, by which retention counts"
          checked={keepsTimestamps}
          onChange={setKeepsTimestamps}
        />
      </div>
    </FormDialog>
  );
}
